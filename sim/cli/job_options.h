// The options that `run`, `check` and `time` share.
#pragma once

#include "sim/cli/command.h"
#include "sim/cli/execute.h"

namespace gfxsim::cli {

void add_prediction_options(po::options_description& options);
Job read_job(std::string_view command, const po::variables_map& options);

}  // namespace gfxsim::cli
