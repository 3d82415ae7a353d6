// The report of `compare`.
#pragma once

#include "sim/device/fit.h"
#include "sim/report/report.h"

namespace gfxsim {

/// One in full, or several as a table.
Report report_comparisons(std::span<const device::Comparison> all);
void add_fit(const device::Fit& fit, Report& report);

}  // namespace gfxsim
