// Data-parallel primitives: the first source comes from another lane.
#pragma once

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

/// If the operation has DPP, moves the rows between lanes, and sets `enabled` to the slot of the lanes to
/// write.
Row apply_dpp(Lowering& lowering, Row row, u32 words, u32& enabled);
/// Throws if the operation has DPP, and the target cannot then take this as its second source.
void check_dpp_source1(const Lowering& lowering, const Operand& operand);

}  // namespace gfxsim::isa
