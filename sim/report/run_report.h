// The report of a run.
#pragma once

#include "sim/launch/run.h"
#include "sim/report/report.h"

namespace gfxsim {

Report report_run(const RunResult& result);

/// Those of the checks, after the fault or the hang that stopped the run.
std::vector<Finding> all_findings(const RunResult& result);

}  // namespace gfxsim
