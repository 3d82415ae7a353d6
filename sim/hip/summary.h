// The closing summary of `gfxsim exec`, and its exit code.
#pragma once

#include "sim/hip/session.h"
#include "sim/report/report.h"

namespace gfxsim::hip {

/// From the journal that `settings` names. `findings` gets those in it.
Report summarize(const Settings& settings, const Ending& ending, std::vector<Finding>& findings);

}  // namespace gfxsim::hip
