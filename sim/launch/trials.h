// The runs that a pass rests on: the one that was asked for, the same problem with other data where its own
// cannot tell, and awkward problems where no size was given.
#pragma once

#include "sim/launch/run.h"

namespace gfxsim {

/// As `run_once`. It gives nothing if the launch was refused.
using RunProblem =
    std::function<std::unique_ptr<Setup>(const Request&, const Selection&, const RunHooks&, RunResult&)>;

/// `result`, and what is saved, are those of the first run that fails, or else of the first. Only the first
/// has the hooks' observers.
void run_trials(const Request& request, const RunHooks& hooks, RunResult& result,
                const RunProblem& run_problem);

/// Throws `InputError` if a verdict passes that could not have failed.
void require_telling(const RunResult& result);

}  // namespace gfxsim
