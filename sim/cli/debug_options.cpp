#include "sim/cli/debug_options.h"

#include <fmt/format.h>

#include "sim/cli/option_values.h"
#include "sim/debug/dump.h"
#include "sim/debug/explain.h"
#include "sim/debug/late_schedule.h"
#include "sim/debug/wave_log.h"

namespace gfxsim::cli {
namespace {

std::vector<debug::DumpRequest> read_dumps(const po::variables_map& options) {
  const std::vector<std::string> places = texts_of(options, "dump-at");
  for (const char* name : {"dump-dir", "dump-workgroup", "dump-visit"}) {
    if (places.empty() && options.contains(name)) throw InputError(fmt::format("--{} needs --dump-at", name));
  }
  const std::string visit = text_of(options, "dump-visit", "1");
  const std::vector<u64> number = debug::parse_numbers(visit);
  if (number.size() != 1 || number[0] == 0)
    throw InputError(fmt::format("--dump-visit {}: it is a number from 1 up", visit));
  std::vector<debug::DumpRequest> requests;
  for (const std::string& place : places) {
    debug::DumpRequest& request =
        requests.emplace_back(debug::DumpRequest{place, text_of(options, "dump-dir", "gfxsim-dump")});
    if (places.size() > 1) request.folder /= std::to_string(requests.size());
    if (options.contains("dump-workgroup"))
      request.workgroup.emplace("--dump-workgroup", text_of(options, "dump-workgroup"));
    request.visit = number[0];
  }
  return requests;
}

void chain(std::function<void(Setup&)>& hook, std::function<void(Setup&)> next) {
  hook = [earlier = std::move(hook), next = std::move(next)](Setup& setup) {
    if (earlier) earlier(setup);
    next(setup);
  };
}

}  // namespace

void add_debug_options(po::options_description& options) {
  auto add = options.add_options();
  add("schedule", text("early|late"),
      "late lands loads and LDS accesses as late as the waits allow, and runs waves in reverse order");
  add("explain", texts("ROW,COL"), "list the instructions that produced this element of d");
  add("log-wave", texts("WG:WAVE"), "print each instruction of a wave, with the values that it writes");
  add("dump-at", texts("PC|FILE:LINE"), "save a workgroup's registers and LDS there, as .npy files");
  add("dump-dir", text("DIR"), "where to save them; by default gfxsim-dump");
  add("dump-workgroup", text("WG"), "by default the first that gets there");
  add("dump-visit", text("N"), "each wave's Nth time there; by default the first");
}

Debugging::Debugging(const po::variables_map& options) {
  const std::string schedule = lower_case(text_of(options, "schedule", "early"));
  if (schedule != "early" && schedule != "late")
    throw InputError("--schedule " + schedule + ": it is early or late");
  std::unique_ptr<debug::Tool> late = schedule == "late" ? debug::make_late_schedule() : nullptr;
  for (const std::string& wave : texts_of(options, "log-wave")) tools_.push_back(debug::make_wave_log(wave));
  for (debug::DumpRequest& request : read_dumps(options))
    tools_.push_back(debug::make_dump(std::move(request)));
  for (const std::string& element : texts_of(options, "explain"))
    tools_.push_back(debug::make_explanation(element, late.get()));
  if (late) tools_.push_back(std::move(late));
}

void Debugging::attach(RunHooks& hooks) {
  for (const auto& tool : tools_) {
    hooks.observers.push_back(tool.get());
    chain(hooks.on_ready, std::bind_front(&debug::Tool::on_ready, tool.get()));
    chain(hooks.on_done, std::bind_front(&debug::Tool::on_done, tool.get()));
  }
}

void Debugging::add_to(Report& report) {
  for (const auto& tool : tools_) tool->add_to(report);
}

}  // namespace gfxsim::cli
