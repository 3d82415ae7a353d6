// The options of `gfxsim sweep`.
#pragma once

#include "sim/cli/sweep_stages.h"
#include "sim/sweep/runner.h"

namespace gfxsim::cli {

/// Those that have values to check. The command asks for the flags and the outputs' names itself.
struct SweepOptions {
  std::vector<std::string> files;
  sweep::Overrides overrides;
  sweep::RunOptions run;
  std::vector<std::string> target_names;  // as typed, so they may be products
  Devices devices;
  std::optional<bool> check;  // in place of what the file says
  std::optional<u64> top;
  f64 percent = 5;  // by which a case may be slower than in the baseline
  std::optional<sweep::Results> baseline;
};

void add_sweep_options(po::options_description& options);
SweepOptions read_sweep_options(const po::variables_map& options);

}  // namespace gfxsim::cli
