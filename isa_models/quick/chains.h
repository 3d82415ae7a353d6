// Gathers a block's matrix products by their accumulator, so that each is read and written once.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// Operands are still widened in their turn. A product waits until its sum or an operand's place is needed.
/// An operand that needs no widening is read from its registers, unless they are overwritten meanwhile.
StepList chain_matrix_products(std::span<const Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
