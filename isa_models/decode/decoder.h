// Machine code to executable instructions.
#pragma once

#include <span>

#include "isa_models/decode/disassembler.h"
#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

/// Gives `instruction`, whose `pc` is set, its meaning in the block's context, and advances the block past
/// it. Throws `Unsupported` if it is not modelled, and `Fault` if it can never run; its text and size are set
/// even so.
void decode(const Disassembly& disassembly, const KernelShape& shape, BlockState& block,
            Instruction& instruction);

/// Whether the table has a row for the mnemonic.
bool is_modelled(std::string_view mnemonic);

}  // namespace gfxsim::isa
