#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <boost/program_options/value_semantic.hpp>

#include "sim/cli/command.h"
#include "sim/cli/progress_bar.h"
#include "sim/report/run_report.h"

namespace gfxsim::cli {
namespace {

constexpr int kMostThreads = 1024;

void add_options(po::options_description& options) {
  add_kernel_options(options);
  add_problem_options(options);
  options.add_options()("numerics", po::value<std::string>()->value_name("fast|exact"),
                        "fast sums matrix products in IEEE f32; exact is not modelled yet")(
      "threads", po::value<int>()->value_name("N"), "by default one for each core");
}

void run_command(const po::variables_map& options, Report& report) {
  const Request request = read_request(options);
  const std::string numerics =
      options.contains("numerics") ? lower_case(options["numerics"].as<std::string>()) : "fast";
  if (numerics == "exact") {
    report = {
        Status::unsupported,
        "--numerics exact is not modelled: matrix instructions sum in IEEE f32, as --numerics fast does"};
    return;
  }
  if (numerics != "fast") throw InputError("--numerics " + numerics + ": it is fast or exact");
  const int threads =
      options.contains("threads") ? options["threads"].as<int>() : tbb::this_task_arena::max_concurrency();
  if (threads < 1 || threads > kMostThreads) throw InputError("--threads: it must be from 1 to 1024");

  RunResult result;
  try {
    ProgressBar bar;
    const tbb::global_control parallelism(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena(threads).execute(
        [&] { run(request, {.on_progress = std::bind_front(&ProgressBar::update, &bar)}, result); });
  } catch (const std::exception&) {
    report.details = {{"target", result.target}, {"kernel", result.kernel}};
    throw;
  }
  report = report_run(result);
}

}  // namespace

const Command kRun = {"run",
                      "[LAUNCH]",
                      "execute a kernel, and validate its result against Eigen",
                      "gfxsim run --target gfx942 --type f16 -m 512 -n 512 -k 512",
                      add_options,
                      run_command};

}  // namespace gfxsim::cli
