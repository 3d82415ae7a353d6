// Moves data between the lanes' rows and memory.
#pragma once

#include "isa_models/memory/addressing.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {

/// What a load or store moves for each lane.
struct Width {
  enum class Part : u8 { whole, low_half, high_half };

  u32 bytes = 4;
  bool is_signed = false;
  Part part = Part::whole;  // of the register, for the d16 forms

  u32 words() const { return (bytes + 3) / 4; }
};

/// The operand as one half of its register, which the text of a memory instruction does not name.
Operand half_of(Operand operand, bool high);

/// Loads into rows, for every lane: those that are not enabled get zeros.
void emit_load(Lowering& lowering, const Addressing& addressing, Width width, Row to);
void emit_store(Lowering& lowering, const Addressing& addressing, Width width, Row from);

/// A whole load into, or store from, a register operand.
void lower_load(Lowering& lowering, const Addressing& addressing, Width width, const Operand& data);
void lower_store(Lowering& lowering, const Addressing& addressing, Width width, const Operand& data,
                 Port port);

}  // namespace gfxsim::isa
