// Instructions that move values between lanes.
#include "isa_models/decode/table.h"
#include "isa_models/numbers/arithmetic.h"
#include "isa_models/vector/dpp.h"
#include "isa_models/vector/lanes.h"
#include "isa_models/vector/operands.h"
#include "isa_models/vector/permute.h"

namespace gfxsim::isa {
namespace {

enum class Inactive : u8 { read, zero, keep_destination };

void gather(Wave& wave, const Step& step) {
  const u32* sources = wave.vgpr + step.c;
  permute_row(wave.vgpr + step.d, wave.vgpr + step.a, sources, wave.lanes);
  if (step.imm != 0)
    keep_lanes(wave.vgpr + step.d, permute_mask(wave.exec(), sources, wave.lanes), wave.vgpr + step.b,
               wave.lanes);
}

void emit_gather(Lowering& lowering, Row sources, Row values, Inactive inactive) {
  const Operand& result = lowering.operand(0);
  const bool may_miss = inactive != Inactive::read && lowering.context().all_lanes == 0;
  const Row otherwise = inactive == Inactive::keep_destination
                            ? lowering.read_vector(result, Port::destination)
                        : may_miss ? broadcast(lowering, 0)
                                   : 0;
  const Destination destination(lowering, result, 1, {.always_staged = true});
  lowering.emit({gather, destination.row(), values, otherwise, sources, may_miss}, Opcode::permute);
  destination.commit();
}

/// `source_of` gives the lane that a lane reads, from one vector operand or two scalar ones.
template <class SourceLane>
Rule permlane(SourceLane source_of, bool has_controls = false) {
  return [has_controls, run = for_lanes(source_of)](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    lowering.mark(trait::kPermlane);
    // op_sel holds FI and BOUND_CTRL.
    const u32 controls = has_controls ? lowering.list("op_sel") : 1;
    Step choice{run, lowering.stage_rows()};
    if (lowering.operand_count() == 3) choice.a = lowering.read_vector(lowering.operand(2), Port::source1);
    if (lowering.operand_count() == 4) {
      emit_broadcast(lowering, choice.a = lowering.stage_rows(), lowering.operand(2), Type::b32);
      emit_broadcast(lowering, choice.b = lowering.stage_rows(), lowering.operand(3), Type::b32);
    }
    choice.imm = lane_immediate(0);
    lowering.emit(choice);
    emit_gather(lowering, choice.d, fetch_plain(lowering, lowering.operand(1), Type::b32, Port::source0),
                bit(controls, 0)   ? Inactive::read
                : bit(controls, 1) ? Inactive::zero
                                   : Inactive::keep_destination);
  };
}

template <u32 Flip>
constexpr auto kListedInRow = [](u32 low, u32 high, LaneId lane) {
  return ((lane.value & ~15U) ^ Flip) | ((bit(lane.value, 3) ? high : low) >> lane.value % 8 * 4 & 15);
};

template <u32 Flip>
constexpr auto kOwnInRow = [](u32 own, LaneId lane) { return ((lane.value & ~15U) ^ Flip) | (own & 15); };

u32 swizzled(u32 lane, u32 pattern) {
  const u32 mask = field(pattern, 0, 5);
  u32 from = 0;
  if (pattern >= 0xe000) {
    from = (op::kReverseBits<u32>(lane & 31) >> 27 >> std::popcount(mask)) | (lane & mask);
  } else if (pattern >= 0xc000) {
    const u32 distance = field(pattern, 5, 5);
    from = (lane & mask) | ((bit(pattern, 10) ? lane - distance : lane + distance) & ~mask);
  } else if (pattern >= 0x8000) {
    from = (lane & ~3U) | field(pattern, lane % 4 * 2, 2);
  } else {
    from = ((lane & mask) | field(pattern, 5, 5)) ^ field(pattern, 10, 5);
  }
  return (lane & 32) | (from & 31);
}

void lower_swizzle(Lowering& lowering) {
  lowering.runs_on(Pipe::lds, Completion::lds);
  lowering.flag("offset");
  LaneMove move;
  for (u32 lane = 0; lane < lowering.lanes(); ++lane)
    move.sources[lane] = swizzled(lane, lowering.immediate16());
  u32 enabled = 0;
  const Row moved = emit_lane_move(
      lowering, move, lowering.read_vector(lowering.operand(1), Port::source0, 1, Role::stored), 1, enabled);
  const Destination destination(lowering, lowering.operand(0), 1);
  lowering.emit(copy_rows(destination.row(), moved, 1));
  destination.commit();
}

template <u32 Width>
constexpr auto kAddressedLane = [](u32 address, LaneId lane, Immediate offset) {
  return lane.value / Width * Width + (address + offset.value) / 4 % Width;
};

/// The lane that each lane's address names. RDNA 2 and 3 permute each half of a wave64 by itself.
Row addressed_lanes(Lowering& lowering) {
  lowering.runs_on(Pipe::lds, Completion::lds);
  const bool by_halves = lowering.has(Feature::permutes_by_halves) || lowering.lanes() == 32;
  const Row lanes = lowering.stage_rows();
  lowering.emit({.run = by_halves ? for_lanes(kAddressedLane<32>) : for_lanes(kAddressedLane<64>),
                 .d = lanes,
                 .a = lowering.read_vector(lowering.operand(1), Port::source0),
                 .imm = lane_immediate(lowering.number_or("offset", 0))});
  return lanes;
}

Rule backward_permute(Inactive inactive) {
  return [inactive](Lowering& lowering) {
    const Row sources = addressed_lanes(lowering);
    emit_gather(lowering, sources, lowering.read_vector(lowering.operand(2), Port::source1, 1, Role::stored),
                inactive);
  };
}

void scatter(Wave& wave, const Step& step) {
  std::fill_n(wave.vgpr + step.d, wave.lanes, 0);
  for_each_bit(wave.exec(),
               [&](u32 lane) { wave.vgpr[step.d + wave.vgpr[step.b + lane]] = wave.vgpr[step.a + lane]; });
}

void lower_forward_permute(Lowering& lowering) {
  const Row targets = addressed_lanes(lowering);
  const Row values = lowering.read_vector(lowering.operand(2), Port::source1, 1, Role::stored);
  const Destination destination(lowering, lowering.operand(0), 1, {.always_staged = true});
  lowering.emit({scatter, destination.row(), values, targets});
  destination.commit();
}

/// The upper lanes of each group of the first register change places with the lower lanes of the second.
/// The results go to two rows from `step.d`.
void swap_halves(Wave& wave, const Step& step) {
  const u32 distance = step.c;
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const bool upper = (lane & distance) != 0;
    wave.vgpr[step.d + lane] = wave.vgpr[upper ? step.b + (lane ^ distance) : step.a + lane];
    wave.vgpr[step.d + wave.lanes + lane] = wave.vgpr[upper ? step.b + lane : step.a + (lane ^ distance)];
  }
}

Rule permlane_swap(u32 distance) {
  return [distance](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    lowering.mark(trait::kPermlane);
    // These say what an inactive lane supplies.
    if (lowering.context().all_lanes != 0) {
      lowering.flag("fi");
      lowering.flag("bound_ctrl");
    }
    const Row swapped = lowering.stage_rows(2);
    lowering.emit({swap_halves, swapped, lowering.read_vector(lowering.operand(0), Port::destination),
                   lowering.read_vector(lowering.operand(1), Port::source0), distance});
    for (u32 index = 0; index < 2; ++index) {
      const Destination destination(lowering, lowering.operand(index), 1, {.port = static_cast<Port>(index)});
      lowering.emit(copy_rows(destination.row(), lowering.row_after(swapped, index), 1));
      destination.commit();
    }
  };
}

void read_first_lane(Wave& wave, const Step& step) {
  const u64 exec = wave.exec();
  wave.sgpr[step.d] = wave.vgpr[step.a + (exec == 0 ? 0 : std::countr_zero(exec))];
}

void read_lane(Wave& wave, const Step& step) {
  wave.sgpr[step.d] = wave.vgpr[step.a + wave.sgpr[step.b] % wave.lanes];
}

void write_lane(Wave& wave, const Step& step) {
  wave.vgpr[step.d + wave.sgpr[step.b] % wave.lanes] = wave.sgpr[step.a];
}

void add_single_lanes(Table& table) {
  table
      .add("v_readfirstlane_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             lowering.read_exec();
             const Row values = fetch_plain(lowering, lowering.operand(1), Type::b32, Port::source0);
             lowering.emit({read_first_lane, lowering.write_scalars(lowering.operand(0), 1), values},
                           Opcode::read_first_lane);
           })
      .is(trait::kReadLane);
  table
      .add("v_readlane_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             lowering.emit({read_lane, lowering.write_scalars(lowering.operand(0), 1),
                            lowering.read_vector(lowering.operand(1), Port::source0),
                            lowering.read_scalar(lowering.operand(2), Type::b32, Role::lane_select)},
                           Opcode::read_lane);
           })
      .is(trait::kReadLane);
  table
      .add("v_writelane_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             lowering.emit({write_lane, lowering.write_vector(lowering.operand(0)),
                            lowering.read_scalar(lowering.operand(1), Type::b32),
                            lowering.read_scalar(lowering.operand(2), Type::b32, Role::lane_select)},
                           Opcode::write_lane);
           })
      .is(trait::kWriteLane | trait::kKeepsBits | trait::kInserts);
}

}  // namespace

void add_cross_lane(Table& table) {
  add_single_lanes(table);
  table.add("v_permlane16_b32", permlane(kListedInRow<0>, true));
  table.add("v_permlanex16_b32", permlane(kListedInRow<16>, true));
  table.add("v_permlane16_var_b32", permlane(kOwnInRow<0>, true));
  table.add("v_permlanex16_var_b32", permlane(kOwnInRow<16>, true));
  table
      .add("v_permlane64_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             if (lowering.lanes() == 64) permlane([](LaneId lane) { return lane.value ^ 32; })(lowering);
           })
      .is(trait::kPermlane);
  // These four act within groups of `width` lanes.
  table.add("v_permlane_bcast_b32", permlane([](u32 source, u32 width, LaneId lane) {
              return (lane.value & ~(width - 1)) | (source & (width - 1));
            }));
  table.add("v_permlane_up_b32", permlane([](u32 distance, u32 width, LaneId lane) {
              return (lane.value & (width - 1)) < distance ? lane.value : lane.value - distance;
            }));
  table.add("v_permlane_down_b32", permlane([](u32 distance, u32 width, LaneId lane) {
              return u64{lane.value & (width - 1)} + distance < width ? lane.value + distance : lane.value;
            }));
  table.add("v_permlane_xor_b32", permlane([](u32 flip, u32 width, LaneId lane) {
              return (lane.value ^ flip) > (lane.value | (width - 1)) ? lane.value : lane.value ^ flip;
            }));
  table.add("v_permlane16_swap_b32", permlane_swap(16)).is(Rate::slow);
  table.add("v_permlane32_swap_b32", permlane_swap(32)).is(Rate::slow);
  table.add("ds_swizzle_b32", lower_swizzle).is(trait::kShuffle);
  table.add("ds_bpermute_b32", backward_permute(Inactive::zero)).is(trait::kShuffle);
  table.add("ds_bpermute_fi_b32", backward_permute(Inactive::read)).is(trait::kShuffle);
  table.add("ds_permute_b32", lower_forward_permute).is(trait::kShuffle);
}

}  // namespace gfxsim::isa
