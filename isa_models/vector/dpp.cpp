#include "isa_models/vector/dpp.h"

#include <functional>

#include "isa_models/errors.h"
#include "isa_models/vector/permute.h"

namespace gfxsim::isa {
namespace {

constexpr i32 kNoLane = -1;

void move_lanes(Wave& wave, const Step& step) {
  static constexpr std::array<u32, kMaxLanes> kZeros{};
  const auto& move = step.detail<LaneMove>();
  const u64 exec = wave.exec();
  const u64 all = wave.all_lanes();
  const bool reads_all = move.fetch_inactive || exec == all;
  const u64 valid = move.has_source & (reads_all ? all : permute_mask(exec, move.sources.data(), wave.lanes));
  permute_row(wave.vgpr + step.d, wave.vgpr + step.a, move.sources.data(), wave.lanes);
  if (valid != all) keep_lanes(wave.vgpr + step.d, valid, kZeros.data(), wave.lanes);
  wave.set_pair(step.b, exec & move.writable & (move.zero_if_invalid ? all : valid));
}

using LaneMap = std::function<i32(i32)>;

LaneMap within_row(const LaneMap& map) {
  return [map](i32 lane) {
    const i32 column = map(lane & 15);
    return column < 0 || column > 15 ? kNoLane : (lane & ~15) | column;
  };
}

LaneMap read_control(Lowering& lowering) {
  i32 n = 0;
  const auto given = [&](std::string_view name) {
    const auto value = lowering.number(name);
    n = static_cast<i32>(value.value_or(0));
    return value.has_value();
  };
  if (lowering.flag("dpp8")) {
    return [picks = lowering.list("dpp8", 0, 3)](i32 lane) {
      return (lane & ~7) | field<i32>(static_cast<i32>(picks), lane % 8 * 3, 3);
    };
  }
  if (lowering.flag("quad_perm")) {
    return [picks = lowering.list("quad_perm", 0, 2)](i32 lane) {
      return (lane & ~3) | field<i32>(static_cast<i32>(picks), lane % 4 * 2, 2);
    };
  }
  if (given("row_shl")) return within_row([n](i32 column) { return column + n; });
  if (given("row_shr")) return within_row([n](i32 column) { return column - n; });
  if (given("row_ror")) return within_row([n](i32 column) { return (column - n) & 15; });
  if (given("row_share") || given("row_newbcast")) return within_row([n](i32 /*column*/) { return n; });
  if (given("row_xmask")) return within_row([n](i32 column) { return column ^ n; });
  if (lowering.flag("row_mirror")) return [](i32 lane) { return lane ^ 15; };
  if (lowering.flag("row_half_mirror")) return [](i32 lane) { return lane ^ 7; };
  if (given("wave_shl")) return [](i32 lane) { return lane == 63 ? kNoLane : lane + 1; };
  if (given("wave_shr")) return [](i32 lane) { return lane - 1; };
  if (given("wave_rol")) return [](i32 lane) { return (lane + 1) & 63; };
  if (given("wave_ror")) return [](i32 lane) { return (lane - 1) & 63; };
  if (given("row_bcast")) return [n](i32 lane) { return (lane & ~n) - 1; };
  lowering.unsupported("this DPP control");
}

}  // namespace

void check_dpp_source1(const Lowering& lowering, const Operand& operand) {
  if (lowering.syntax().dpp && !operand.is_vector() && !lowering.has(Feature::dpp_scalar_source))
    throw Fault("on " + lowering.shape().target->name +
                ", the second source of a DPP instruction must be a VGPR");
}

Row emit_lane_move(Lowering& lowering, const LaneMove& move, Row row, u32 words, u32& enabled) {
  const Row moved = lowering.stage_rows(words);
  enabled = lowering.stage_slots();
  const u64 detail = lowering.keep(move);
  for (u32 word = 0; word < words; ++word) {
    lowering.emit(
        {move_lanes, lowering.row_after(moved, word), lowering.row_after(row, word), enabled, 0, detail},
        Opcode::move_lanes);
  }
  return moved;
}

Row apply_dpp(Lowering& lowering, Row row, u32 words, u32& enabled) {
  if (!lowering.syntax().dpp) return row;
  LaneMove move{.has_source = 0, .writable = 0};
  const LaneMap source_of = read_control(lowering);
  const u32 row_mask = lowering.number_or("row_mask", 0xf);
  const u32 bank_mask = lowering.number_or("bank_mask", 0xf);
  for (u32 lane = 0; lane < lowering.lanes(); ++lane) {
    const i32 source = source_of(static_cast<i32>(lane));
    move.sources[lane] = static_cast<u32>(source) % lowering.lanes();
    move.has_source |= u64{source != kNoLane} << lane;
    move.writable |= u64{bit(row_mask, lane / 16) && bit(bank_mask, lane / 4 % 4)} << lane;
  }
  move.zero_if_invalid = lowering.flag("bound_ctrl") || lowering.flag("dpp8");
  move.fetch_inactive = lowering.flag("fi");
  return emit_lane_move(lowering, move, row, words, enabled);
}

}  // namespace gfxsim::isa
