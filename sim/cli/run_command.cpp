// `run`, and `check`, which is a run with the checks on.
#include <fmt/format.h>

#include "sim/cli/check_options.h"
#include "sim/cli/job_options.h"
#include "sim/cli/option_values.h"
#include "sim/cli/progress_bar.h"
#include "sim/cli/registry.h"

namespace gfxsim::cli {
namespace {

void add_capture_option(po::options_description& options) {
  options.add_options()("capture", text("DIR"),
                        "save each launch in this folder as a launch file, with its buffers");
}

void add_run_options(po::options_description& options) {
  add_kernel_options(options);
  add_problem_options(options);
  add_threads_option(options);
  add_debug_options(options, "ROW,COL", "list the instructions that produced this element of D");
  add_capture_option(options);
}

void add_launch_options(po::options_description& options) {
  add_threads_option(options);
  add_execution_options(options);
  add_debug_options(options, "NAME:I,J", "list the instructions that produced this element of an argument");
  add_capture_option(options);
  add_check_options(options);
  add_prediction_options(options);
}

void run_job(Job job, Report& report) {
  RunResult result;
  ProgressBar bar;
  job.run.on_progress = std::bind_front(&ProgressBar::update, &bar);
  with_threads(job.threads, [&] { report_run(job.request, job.run, result, report); });
  write_files(result, job.files, job.request.launch);
}

const Registration kRun(
    {"run", "[LAUNCH]", "run a kernel, and compare its result with a reference from Eigen",
     "gfxsim run --target gfx942 --type f16 -m 512 -n 512 -k 512", add_run_options,
     [](const po::variables_map& options, Report& report) { run_job(read_job("run", options), report); }});

const Registration kCheck(
    {"check", "[LAUNCH]", "run a kernel, and also look for races, missing waits and other hidden bugs",
     "gfxsim check mfma --target gfx942 --sarif findings.sarif",
     [](po::options_description& options) {
       add_run_options(options);
       add_check_options(options);
     },
     [](const po::variables_map& options, Report& report) { run_job(read_job("check", options), report); }});

}  // namespace

void add_prediction_options(po::options_description& options) {
  auto add = options.add_options();
  add("copies", po::value<int>()->value_name("N"),
      "assume that repeated calls cycle through N copies of the operands (default: 101); with 1, the caches "
      "stay warm");
  add("clock-mhz", po::value<f64>()->value_name("MHZ"),
      "assume that the clock is pinned here, whatever power the kernel draws");
  add("full-replay", "simulate every iteration of long loops instead of extrapolating them");
  add("trace", output_file(), "write a timeline of the waves and execution units, in the trace event format");
  add("html", output_file(), "write a page with the roofline, the stalls, a timeline and the assembly");
}

Job read_job(std::string_view command, const po::variables_map& options) {
  for (const char* name : {"save", "workgroups"}) {
    if (command == "time" && options.contains(name))
      throw InputError(fmt::format("--{}: `time` computes no result; `run` takes this option", name));
  }
  const auto path = [&](const char* name) {
    return options.contains(name) ? std::optional<fs::path>(text_of(options, name)) : std::nullopt;
  };
  Job job{
      .request = read_request(options),
      .run = {.tries_huge_strides = true, .debug = read_debug_options(options), .capture = path("capture")},
      .device = text_of(options, "device"),
      .conditions = {.replay = {.detailed = true, .whole = options.contains("full-replay")}},
      .files = {path("sarif"), path("trace"), path("html"), path("write-suppressions")},
      .threads = read_threads(options)};
  if (command == "check") job.run.check = read_check_options(options);
  if (options.contains("copies")) {
    const int copies = options["copies"].as<int>();
    if (copies < 1) throw InputError(fmt::format("--copies {}: it must be at least 1", copies));
    job.conditions.copies = static_cast<u32>(copies);
  }
  if (options.contains("clock-mhz")) {
    const f64 mhz = options["clock-mhz"].as<f64>();
    if (!(mhz >= 10 && mhz <= 20000)) throw InputError("--clock-mhz {}: it must be from 10 to 20000", mhz);
    job.conditions.pinned_mhz = mhz;
  }
  return job;
}

Job parse_job(const std::string& command, const std::vector<std::string>& arguments) {
  return read_job(command, parse_options(commands().at(command), arguments));
}

Job parse_launch_options(const std::vector<std::string>& arguments) {
  return read_job(
      "check", parse_options({.name = "run", .operand = "", .add_options = add_launch_options}, arguments));
}

}  // namespace gfxsim::cli
