// What the debugging tools saw, as a part of a report.
#pragma once

#include "sim/debug/results.h"
#include "sim/report/report.h"

namespace gfxsim {

/// Once the report has its status. It saves the dumps' files.
void add_debugging(const debug::Results& results, Report& report);

}  // namespace gfxsim
