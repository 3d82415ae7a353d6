// The closing summary of `gfxsim exec`, and its exit code.
#pragma once

#include "sim/hip/session.h"
#include "sim/report/report.h"

namespace gfxsim::hip {

/// From the journal that `settings` names.
Report summarize(const Settings& settings, const Ending& ending);

}  // namespace gfxsim::hip
