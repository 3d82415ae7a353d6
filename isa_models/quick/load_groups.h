// Gathers a block's LDS loads by their register of addresses, and by the lines that their lanes may share.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// The same instructions, but the first of each group does all its loads, and the others do nothing.
std::vector<Instruction> group_lds_loads(std::span<const Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
