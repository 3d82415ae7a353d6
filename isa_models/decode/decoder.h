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

// These spare a pass over a whole library from decoding each line.

/// Assemblers and linkers fill the space after a kernel with such lines.
bool is_padding(const Disassembly& line);
/// The load of a matrix instruction's scales is an instruction by itself, or the start of a longer one.
bool may_be_prefix(const Disassembly& line);
/// Whether it is sure to reach nothing that workgroups share.
bool stays_in_workgroup(const Disassembly& line);

}  // namespace gfxsim::isa
