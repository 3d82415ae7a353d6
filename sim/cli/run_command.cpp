// `run`, and `check`, which is a run with the checks on.
#include "sim/cli/check_options.h"
#include "sim/cli/debug_options.h"
#include "sim/cli/progress_bar.h"
#include "sim/launch/checked_run.h"
#include "sim/report/run_report.h"

namespace gfxsim::cli {
namespace {

void add_run_options(po::options_description& options) {
  add_kernel_options(options);
  add_problem_options(options);
  add_threads_option(options);
  add_debug_options(options);
}

void execute(const po::variables_map& options, const std::optional<CheckOptions>& checks, Report& report) {
  const Request request = read_request(options);
  Debugging debugging(options);
  RunResult result;
  try {
    ProgressBar bar;
    RunHooks hooks{.on_progress = std::bind_front(&ProgressBar::update, &bar)};
    debugging.attach(hooks);
    with_threads(options, [&] {
      checks ? run_checked(request, *checks, hooks, result) : run(request, hooks, result);
    });
  } catch (const std::exception&) {
    report.details = {{"target", result.target}, {"kernel", result.kernel}};
    throw;
  }
  report = report_run(result);
  debugging.add_to(report);
  write_sarif(options, all_findings(result), request.launch.empty() ? result.kernel : request.launch);
}

const Registration kRun({"run", "[LAUNCH]", "execute a kernel, and validate its result against Eigen",
                         "gfxsim run --target gfx942 --type f16 -m 512 -n 512 -k 512", add_run_options,
                         [](const po::variables_map& options, Report& report) {
                           execute(options, std::nullopt, report);
                         }});

const Registration kCheck({"check", "[LAUNCH]", "run a kernel, and find the faults that hardware hides",
                           "gfxsim check mfma --target gfx942 --sarif findings.sarif",
                           [](po::options_description& options) {
                             add_run_options(options);
                             add_check_options(options);
                           },
                           [](const po::variables_map& options, Report& report) {
                             execute(options, read_check_options(options), report);
                           }});

}  // namespace
}  // namespace gfxsim::cli
