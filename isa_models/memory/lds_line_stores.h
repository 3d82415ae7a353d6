// Stores to the LDS of 4 words for each lane, in which each 4 lanes fill one aligned line of 64 bytes, in an
// order that an XOR has swizzled. The host then stores whole lines.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// Adjacent stores that may be such become one step, which does them as before if they are not. It is for
/// unobserved runs.
void join_line_stores(std::span<Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
