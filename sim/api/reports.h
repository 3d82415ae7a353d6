// From the simulator's reports to the API's.
#pragma once

#include <functional>

#include "sim/report/report.h"

// Last, since its names would make those in the simulator's headers ambiguous.
#include "gfxsim/gfxsim.h"

namespace gfxsim::api {

/// Does the work with the default rounding and denormals, whatever the caller has set. What it throws
/// becomes the report's status and message.
Report report_of(const std::function<void(gfxsim::Report&)>& work);

}  // namespace gfxsim::api
