// Instructions that use only part of a vector register.
#pragma once

#include "isa_models/instruction.h"

namespace gfxsim::check {

/// Which bits of the vector register with that number the instruction reads or writes.
u32 bits_used(const isa::Instruction& instruction, u32 number, const isa::KernelShape& shape);

/// Whether `bits_used` can be less than all, which is quicker to find out.
bool may_use_halves(const isa::Instruction& instruction);

/// Whether some of what its destination held stays there, even in the active lanes.
bool keeps_part_of_result(const isa::Instruction& instruction);

}  // namespace gfxsim::check
