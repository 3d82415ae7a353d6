// Finds the steady loops of a workgroup, so that a replay can run a few of their iterations and extrapolate.
#pragma once

#include "sim/timing/recording.h"

namespace gfxsim::timing {

/// The same sequence of blocks, with each long stretch that repeats as one run.
std::vector<Run> fold_loops(std::span<const u32> blocks);

/// Sets `Run::dropped`, so that the waves still meet at their barriers.
void plan_short_replays(const Recording& recording, WorkgroupTrace& workgroup);

/// Of one pass through the run.
u64 instructions_in(const Recording& recording, const Run& run);

}  // namespace gfxsim::timing
