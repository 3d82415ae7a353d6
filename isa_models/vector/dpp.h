// Data-parallel primitives: the first source comes from another lane.
#pragma once

#include "isa_models/decode/lowering.h"

namespace gfxsim::isa {

/// A move between lanes that is fixed at decode. Its step moves the row `a` to `d`, with zeros where a lane
/// has nothing to read, and sets the slots from `b` to the lanes that are to be written.
struct LaneMove {
  std::array<u32, kMaxLanes> sources{};
  u64 has_source = ~u64{0};
  u64 writable = ~u64{0};
  bool zero_if_invalid = true;
  bool fetch_inactive = false;
};

/// Gives the moved rows, and sets `enabled` to the slot of the lanes to write.
Row emit_lane_move(Lowering& lowering, const LaneMove& move, Row row, u32 words, u32& enabled);
/// If the operation has DPP, moves the rows between lanes, and sets `enabled` to the slot of the lanes to
/// write.
Row apply_dpp(Lowering& lowering, Row row, u32 words, u32& enabled);
/// Throws if the operation has DPP, and the target cannot then take this as its second source.
void check_dpp_source1(const Lowering& lowering, const Operand& operand);

}  // namespace gfxsim::isa
