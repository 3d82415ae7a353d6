// The runs that a pass rests on: the one that was asked for, the same problem with other data where its own
// cannot tell, and awkward problems where no size was given.
#pragma once

#include "sim/launch/run.h"

namespace gfxsim {

/// Throws `InputError` if a verdict passes that could not have failed.
void require_telling(const RunResult& result);

}  // namespace gfxsim
