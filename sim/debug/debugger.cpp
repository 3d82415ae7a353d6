#include "sim/debug/debugger.h"

#include <fmt/format.h>

#include "sim/debug/dump.h"
#include "sim/debug/explain.h"
#include "sim/debug/late_schedule.h"
#include "sim/debug/wave_log.h"
#include "sim/support/errors.h"

namespace gfxsim::debug {
namespace {

std::vector<DumpRequest> dump_requests(const Options& options) {
  for (const auto& [name, value] : {std::pair("dir", options.dump_folder),
                                    {"workgroup", options.dump_workgroup},
                                    {"visit", options.dump_visit}}) {
    if (options.dump_at.empty() && !value.empty()) throw InputError("--dump-{} needs --dump-at", name);
  }
  const std::vector<u64> visit = parse_numbers(options.dump_visit.empty() ? "1" : options.dump_visit);
  if (visit.size() != 1 || visit[0] == 0)
    throw InputError("--dump-visit {}: it is a number from 1 up", options.dump_visit);
  std::vector<DumpRequest> requests;
  for (const std::string& place : options.dump_at) {
    DumpRequest& request = requests.emplace_back(
        DumpRequest{place, options.dump_folder.empty() ? "gfxsim-dump" : options.dump_folder});
    if (options.dump_at.size() > 1) request.folder /= std::to_string(requests.size());
    if (!options.dump_workgroup.empty())
      request.workgroup.emplace("--dump-workgroup", options.dump_workgroup);
    request.visit = visit[0];
  }
  return requests;
}

}  // namespace

Element raw_element(const std::string& text) {
  constexpr u64 kMostBytes = 16;
  const std::size_t colon = text.rfind(':');
  const std::vector<u64> numbers = parse_numbers(std::string_view(text).substr(colon + 1));
  if (colon == std::string::npos || numbers.empty() || numbers.size() > 2 ||
      (numbers.size() == 2 && numbers[1] - 1 >= kMostBytes))
    throw InputError("--explain {}: it is BUFFER:BYTE, or BUFFER:BYTE,BYTES for up to 16, such as 3:128,2",
                     text);
  std::string buffer = text.substr(0, colon);
  if (parse_numbers(buffer).size() == 1) buffer = "buffer " + buffer;
  return {text, fmt::format("byte {} of {}", numbers[0], buffer), buffer, numbers[0],
          low_word(numbers.size() == 2 ? numbers[1] : 4)};
}

class Debugger::Watcher final : public Observers {
 public:
  /// `is_watching` is null for a launch that only gets the schedule.
  Watcher(std::vector<Observer*> all, std::unique_ptr<Observer> schedule, bool* is_watching)
      : Observers(std::move(all)), schedule_(std::move(schedule)), is_watching_(is_watching) {}
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher() override {
    if (is_watching_ != nullptr) *is_watching_ = false;
  }

 private:
  std::unique_ptr<Observer> schedule_;
  bool* is_watching_;
};

Debugger::Debugger(const Options& options) : is_late_(options.is_late) {
  for (const std::string& wave : options.log_waves) tools_.push_back(make_wave_log(wave));
  for (DumpRequest& request : dump_requests(options)) tools_.push_back(make_dump(std::move(request)));
}

void Debugger::explain(Element element, std::vector<PlacedTensor> tensors) {
  tools_.push_back(make_explanation(std::move(element), std::move(tensors)));
}

std::unique_ptr<Observer> Debugger::watch(const Dispatch& dispatch, const ExecutionOptions& execution) {
  std::unique_ptr<Observer> schedule = is_late_ ? make_late_schedule() : nullptr;
  std::vector<Observer*> all;
  for (const auto& tool : std::span(tools_).first(is_watching_ ? 0 : tools_.size())) {
    tool->prepare(dispatch, execution, schedule.get());
    all.push_back(tool.get());
  }
  if (schedule) all.push_back(schedule.get());
  return std::make_unique<Watcher>(std::move(all), std::move(schedule),
                                   std::exchange(is_watching_, true) ? nullptr : &is_watching_);
}

Results Debugger::take_results(bool is_last) {
  Results results;
  for (const auto& tool : std::span(tools_).first(is_watching_ ? 0 : tools_.size()))
    tool->hand_over(results, is_last);
  return results;
}

}  // namespace gfxsim::debug
