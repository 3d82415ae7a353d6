// Speeds up the inner loops of VALU GEMMs: a run of like steps becomes one step, with the same results to the
// bit.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// The fused steps never throw.
StepList fuse_runs(StepList list, u32 lanes);

}  // namespace gfxsim::isa
