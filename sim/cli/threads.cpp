#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <boost/program_options/value_semantic.hpp>

#include "sim/cli/command.h"
#include "sim/code/host_limits.h"
#include "sim/errors.h"

namespace gfxsim::cli {

void add_threads_option(po::options_description& options) {
  options.add_options()("threads", po::value<int>()->value_name("N"), "by default one for each core");
}

void with_threads(const po::variables_map& options, const std::function<void()>& work) {
  const int wanted =
      options.contains("threads") ? options["threads"].as<int>() : tbb::this_task_arena::max_concurrency();
  if (wanted < 1 || wanted > kMostThreads)
    throw InputError(fmt::format("--threads: it must be from 1 to {}", kMostThreads));
  const int threads = usable_threads(wanted);
  const tbb::global_control parallelism(tbb::global_control::max_allowed_parallelism, threads);
  tbb::task_arena(threads).execute(work);
}

}  // namespace gfxsim::cli
