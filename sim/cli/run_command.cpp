#include "sim/cli/command.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/run_report.h"

namespace gfxsim::cli {
namespace {

void add_options(po::options_description& options) {
  add_kernel_options(options);
  add_problem_options(options);
  add_threads_option(options);
}

void run_command(const po::variables_map& options, Report& report) {
  const Request request = read_request(options);
  if (request.exact_numerics) {
    report = {
        Status::unsupported,
        "--numerics exact is not modelled: matrix instructions sum in IEEE f32, as --numerics fast does"};
    return;
  }
  RunResult result;
  try {
    ProgressBar bar;
    with_threads(options,
                 [&] { run(request, {.on_progress = std::bind_front(&ProgressBar::update, &bar)}, result); });
  } catch (const std::exception&) {
    report.details = {{"target", result.target}, {"kernel", result.kernel}};
    throw;
  }
  report = report_run(result);
}

const Registration kRun({"run", "[LAUNCH]", "execute a kernel, and validate its result against Eigen",
                         "gfxsim run --target gfx942 --type f16 -m 512 -n 512 -k 512", add_options,
                         run_command});

}  // namespace
}  // namespace gfxsim::cli
