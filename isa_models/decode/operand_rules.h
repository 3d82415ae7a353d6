// The limits on one instruction's operands that an encoding can break.
// sim/check/hazards/README.md lists them.
#pragma once

#include <span>

#include "isa_models/decode/syntax.h"
#include "isa_models/instruction.h"

namespace gfxsim::isa {

/// The disassembler finds a breach of this one.
extern const OperandRule kAlignedRegisters;

/// For an instruction that has been lowered. Null if it keeps to them all.
const OperandRule* find_broken_rule(std::span<const Syntax> operations, const Instruction& instruction,
                                    const KernelShape& shape, u32 first_word);

}  // namespace gfxsim::isa
