// Several device runs at once: their table, and the timing model fitted to them.
#pragma once

#include "sim/device/comparison.h"

namespace gfxsim::device {

Report report_records(std::span<const Compared> all);

/// Writes the device file, and adds to the report. Runs with a wrong result are left out. Throws `InputError`
/// if none is left, or if they are of several devices.
void fit_device(std::span<const Compared> all, const fs::path& file, Report& report);

}  // namespace gfxsim::device
