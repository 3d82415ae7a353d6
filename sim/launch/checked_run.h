// A run with the checks on.
#pragma once

#include "sim/check/checker.h"
#include "sim/launch/run.h"

namespace gfxsim {

/// As `run`, and gives `result.findings`. A launch that is at odds with its kernel is a finding, and not an
/// `InputError`.
void run_checked(const Request& request, const CheckOptions& options, const RunHooks& hooks,
                 RunResult& result);

}  // namespace gfxsim
