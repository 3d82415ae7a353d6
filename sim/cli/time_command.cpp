#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

#include "sim/cli/command.h"
#include "sim/cli/option_values.h"
#include "sim/code/source_lines.h"
#include "sim/launch/setup.h"
#include "sim/report/run_report.h"
#include "sim/report/timing_report.h"

namespace gfxsim::cli {
namespace {

void add_time_options(po::options_description& options) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  add_kernel_options(options);
  add_problem_options(options);
  add_threads_option(options);
  po::options_description_easy_init add = options.add_options();
  add("device", text("NAME|FILE"), "such as mi300x or mi355x; each target has a default");
  add("copies", po::value<int>()->value_name("N"),
      "calls go round this many copies of the operands (101); 1 leaves the caches warm");
  add("full-replay", "execute and replay every iteration, and extrapolate no loop");
  add("trace", output_file(), "writes a timeline of waves and pipes, for Perfetto");
  add("html", output_file(), "writes a page with the roofline, stalls, timeline and assembly");
}

timing::Conditions read_conditions(const po::variables_map& options) {
  timing::Conditions conditions{.replay = {.detailed = true, .whole = options.contains("full-replay")}};
  if (!options.contains("copies")) return conditions;
  const int copies = options["copies"].as<int>();
  if (copies < 1) throw InputError(fmt::format("--copies {}: it must be at least 1", copies));
  conditions.copies = static_cast<u32>(copies);
  return conditions;
}

Report report_stop(const Setup& setup, const KernelStop& stop) {
  const LoadedKernel& kernel = main_kernel(setup.selection());
  RunResult result{.target = kernel.device.text(), .kernel = kernel.kernel->name, .stop = stop};
  if (stop.position && setup.launches().size() == 1)
    result.stop_source = source_line(*kernel.object, stop.position->pc);
  Report report = report_run(result);
  report.text.clear();
  return report;
}

void time_command(const po::variables_map& options, Report& report) {
  for (const char* name : {"save", "workgroups"}) {
    if (options.contains(name))
      throw InputError(fmt::format("--{}: `time` computes no result; `run` takes this option", name));
  }
  Request request = read_request(options);
  const timing::Conditions conditions = read_conditions(options);
  const std::string device = text_of(options, "device");
  const std::unique_ptr<Setup> setup = timing::set_up(request, device);
  timing::Prediction prediction;
  try {
    with_threads(options, [&] {
      prediction = timing::predict(
          *setup, timing::choose_device(device, main_kernel(setup->selection()).target()), conditions);
    });
  } catch (const KernelStop& stop) {
    report = report_stop(*setup, stop);
    return;
  }
  report = report_prediction(prediction);
  if (options.contains("trace")) write_file(text_of(options, "trace"), timing_trace(prediction));
  if (options.contains("html")) write_file(text_of(options, "html"), timing_page(prediction));
}

const Registration kTime({"time", "[LAUNCH]", "predict a kernel's time on a device, and show where it goes",
                          "gfxsim time --device mi355x --type f16 -m 4096 -n 4096 -k 4096 --html time.html",
                          add_time_options, time_command});

}  // namespace
}  // namespace gfxsim::cli
