// Atomics on global words that return nothing, done quickly for a whole wave. The new values are worked out
// in vectors, and one locked compare-and-swap of the host stores up to four adjacent ones.
#pragma once

#include "isa_models/memory/atomics.h"
#include "isa_models/step_list.h"

namespace gfxsim::isa {

struct WaveAtomic {
  Addressing how;
  const Atomic* operation;
  Flushing flushing;
  bool needs_coarse_grain;
  Step plain;  // whose `a` is the row of data
};

/// Emits a quick step that stands for the plain one, or else that.
void emit_for_whole_wave(Lowering& lowering, const WaveAtomic& atomic);

/// Of the instructions, each 2 or 4 in a row that update adjacent words of every lane get steps that do so
/// together. Each still throws its own faults.
void join_adjacent_atomics(std::span<Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
