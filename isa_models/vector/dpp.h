// Data-parallel primitives: the first source comes from another lane.
#pragma once

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

/// If the operation has DPP, moves the rows between lanes, and sets `enabled` to the slot of the lanes to
/// write.
Row apply_dpp(Lowering& lowering, Row row, u32 words, u32& enabled);

}  // namespace gfxsim::isa
