// The report of a run.
#pragma once

#include "sim/launch/run.h"
#include "sim/report/report.h"

namespace gfxsim {

Report report_run(const RunResult& result);

}  // namespace gfxsim
