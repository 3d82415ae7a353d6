// Finds the loops in a wave's stream of blocks, so that a replay can skip some of their iterations.
#pragma once

#include "sim/timing/recording.h"

namespace gfxsim::timing {

/// The same sequence of blocks, with each long stretch that repeats as one run.
std::vector<Run> fold_loops(std::span<const u32> blocks);

/// Of one pass through the run.
u64 instructions_in(const Recording& recording, const Run& run);
u64 barriers_in(const Recording& recording, const Run& run);

}  // namespace gfxsim::timing
