// Where an instruction with a 16-bit offset jumps to.
#pragma once

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

inline u64 branch_target(Lowering& lowering) {
  return lowering.instruction().target =
             lowering.next_pc() + static_cast<u64>(i64{sign_extend(lowering.immediate16(), 16)} * 4);
}

}  // namespace gfxsim::isa
