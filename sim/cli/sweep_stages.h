// What a sweep does with each case: `run` or `check`, and then `time`.
#pragma once

#include "sim/cli/command.h"
#include "sim/sweep/runner.h"
#include "sim/timing/device.h"

namespace gfxsim::cli {

/// Those that the user chose in place of their targets' defaults.
using Devices = std::map<const isa::Target*, timing::Device>;

sweep::Stages stages_for(const sweep::Plan& plan, const po::variables_map& options, const Devices& devices);
/// Says in the plan's notes which devices the times are for, and which of those are uncalibrated.
void note_devices(sweep::Plan& plan, const Devices& devices);

}  // namespace gfxsim::cli
