#include "sim/engine/observer.h"

#include <algorithm>

namespace gfxsim {
namespace {

using isa::Instruction;
using isa::Wave;

class WorkgroupObservers final : public WorkgroupObserver {
 public:
  explicit WorkgroupObservers(std::vector<std::unique_ptr<WorkgroupObserver>> all) : all_(std::move(all)) {}

  void enter(Wave& wave, const Block& block) override {
    for (const auto& each : all_) each->enter(wave, block);
  }
  void before(Wave& wave, const Instruction& instruction) override {
    std::for_each(all_.rbegin(), all_.rend(), [&](const auto& each) { each->before(wave, instruction); });
  }
  void on_access(const Wave& wave, const isa::MemoryAccess& access) override {
    for (const auto& each : all_) each->on_access(wave, access);
  }
  void after(Wave& wave, const Instruction& instruction) override {
    for (const auto& each : all_) each->after(wave, instruction);
  }
  void on_release(const Wave& wave, i32 barrier) override {
    for (const auto& each : all_) each->on_release(wave, barrier);
  }
  void on_fault(const Wave& wave, const Instruction& instruction) override {
    for (const auto& each : all_) each->on_fault(wave, instruction);
  }
  void on_end() override {
    for (const auto& each : all_) each->on_end();
  }

 private:
  std::vector<std::unique_ptr<WorkgroupObserver>> all_;
};

}  // namespace

std::unique_ptr<WorkgroupObserver> Observers::observe(const Dim3& workgroup) {
  std::vector<std::unique_ptr<WorkgroupObserver>> watching;
  for (Observer* each : all_) {
    if (auto observer = each->observe(workgroup)) watching.push_back(std::move(observer));
  }
  if (watching.size() > 1) return std::make_unique<WorkgroupObservers>(std::move(watching));
  return watching.empty() ? nullptr : std::move(watching.front());
}

}  // namespace gfxsim
