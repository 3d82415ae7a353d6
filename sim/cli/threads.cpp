#include <fmt/format.h>

#include <boost/program_options/value_semantic.hpp>

#include "sim/cli/command.h"
#include "sim/support/errors.h"
#include "sim/support/host_limits.h"

namespace gfxsim::cli {

void add_threads_option(po::options_description& options) {
  options.add_options()("threads", po::value<int>()->value_name("N"), "by default one for each core");
}

std::optional<int> read_threads(const po::variables_map& options) {
  if (!options.contains("threads")) return std::nullopt;
  const int wanted = options["threads"].as<int>();
  if (wanted < 1 || wanted > kMostThreads)
    throw InputError(fmt::format("--threads: it must be from 1 to {}", kMostThreads));
  return wanted;
}

}  // namespace gfxsim::cli
