#include "sim/debug/dump.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "sim/support/errors.h"
#include "sim/support/file_use.h"

namespace gfxsim::debug {
namespace {

class DumpTool final : public Tool {
 public:
  explicit DumpTool(DumpRequest request) : request_(std::move(request)) {
    const std::string& place = request_.place;
    const std::size_t colon = place.rfind(':');
    const std::vector<u64> number = parse_numbers(std::string_view(place).substr(colon + 1));
    if (number.size() != 1 || colon == 0)
      throw InputError(fmt::format("--dump-at {}: it is an address such as 0x1a40, or FILE:LINE", place));
    if (colon == std::string::npos) {
      pc_ = number[0];
    } else {
      file_ = fs::path(place.substr(0, colon)).lexically_normal();
      line_ = number[0];
    }
  }

  void begin(const Dispatch& dispatch) override {
    dispatch_ = &dispatch;
    lines_.emplace(dispatch.program());
    earlier_launch_did_ = capture_.has_value();
    for (u32 wave = 0; wave < dispatch.waves_per_workgroup(); ++wave) {
      for (const char* part : {"sgpr", "vgpr", "agpr", "lds"})
        note_output("--dump-dir", Dump{.folder = request_.folder}.file_for(wave, part));
    }
  }

  std::unique_ptr<WorkgroupObserver> observe(const Dim3& workgroup) override {
    const std::scoped_lock lock(mutex_);
    const u64 number = dispatch_->number_of(workgroup);
    if (earlier_launch_did_ || (capture_ && capture_->number < number) ||
        (request_.workgroup && !request_.workgroup->is(*dispatch_, workgroup)))
      return nullptr;
    return std::make_unique<Watcher>(*this, number);
  }

  void hand_over(Results& results, bool is_last) override {
    if (capture_ && !std::exchange(is_handed_over_, true)) results.dumps.push_back(*capture_);
    if (capture_ || !is_last) return;
    results.failures.push_back(
        fmt::format("--dump-at {}: no wave got there{}{}", request_.place,
                    request_.visit == 1 ? "" : fmt::format(" {} times", request_.visit), hint()));
  }

 private:
  class Watcher final : public WorkgroupObserver {
   public:
    Watcher(DumpTool& dump, u64 number) : dump_(dump), number_(number) {}

    void before(isa::Wave& wave, const isa::Instruction& instruction) override {
      const auto [known, is_new] = matches_.try_emplace(instruction.pc);
      if (is_new) known->second = dump_.matches(instruction);
      if (!known->second) return;
      // A line has many instructions. Visits are counted at the one that the wave met first.
      auto& [pc, visits] = visits_.try_emplace(wave.index, instruction.pc, 0).first->second;
      if (pc == instruction.pc && ++visits == dump_.request_.visit) dump_.take(number_, wave, instruction);
    }

   private:
    DumpTool& dump_;
    u64 number_;
    std::map<u64, bool> matches_;
    std::map<u32, std::pair<u64, u64>> visits_;  // by wave
  };

  bool matches(const isa::Instruction& instruction) {
    const std::scoped_lock lock(mutex_);
    if (pc_) return lines_->pc_of(instruction) == *pc_;
    return std::ranges::any_of(lines_->chain_of(instruction), std::bind_front(&DumpTool::is_asked_for, this));
  }

  bool is_asked_for(const std::string& source) {
    const std::size_t colon = source.rfind(':');
    const fs::path file = fs::path(source.substr(0, colon)).lexically_normal();
    files_seen_.insert(file.filename().string());
    if (file != fs::absolute(file_).lexically_normal() && file != file_ &&
        !file.string().ends_with("/" + file_.string()))
      return false;
    return *lines_seen_.insert(std::stoull(source.substr(colon + 1))).first == line_;
  }

  void take(u64 number, const isa::Wave& wave, const isa::Instruction& instruction) {
    const std::scoped_lock lock(mutex_);
    if (capture_ && capture_->number < number) return;
    if (!capture_ || capture_->number > number)
      capture_ = {request_.place,           request_.folder, number, dispatch_->position_of(number),
                  dispatch_->kernel().name, wave.lanes};
    const isa::KernelShape& shape = dispatch_->shape();
    const u32* first = wave.reg(0).data();
    const u32* end = wave.reg(shape.vgprs).data();
    const u32* accumulators =
        shape.first_accumulator == 0 ? end : wave.reg(std::min(shape.first_accumulator, shape.vgprs)).data();
    capture_->waves[wave.index] = {lines_->pc_of(instruction),
                                   instruction.text,
                                   {wave.sgpr.begin(), wave.sgpr.begin() + isa::slot::kScc + 1},
                                   {first, accumulators},
                                   {accumulators, end},
                                   {wave.lds.begin(), wave.lds.end()}};
  }

  std::string hint() const {
    if (pc_) return "; addresses are those that findings and --log-wave print";
    if (files_seen_.empty()) return "; the code object has no line table, so give an address";
    if (lines_seen_.empty())
      return fmt::format("; the code that ran is from {}", fmt::join(files_seen_, ", "));
    if (lines_seen_.contains(line_)) return "";
    const auto next = lines_seen_.upper_bound(line_);
    return fmt::format("; the nearest line that ran is {}",
                       next == lines_seen_.end() ? *lines_seen_.rbegin() : *next);
  }

  DumpRequest request_;
  std::optional<u64> pc_;
  fs::path file_;
  u64 line_ = 0;

  const Dispatch* dispatch_ = nullptr;
  bool earlier_launch_did_ = false;
  std::mutex mutex_;
  std::optional<SourceLines> lines_;
  std::set<std::string> files_seen_;
  std::set<u64> lines_seen_;  // of the file that was asked for
  std::optional<Dump> capture_;
  bool is_handed_over_ = false;
};

}  // namespace

std::unique_ptr<Tool> make_dump(DumpRequest request) {
  return std::make_unique<DumpTool>(std::move(request));
}

}  // namespace gfxsim::debug
