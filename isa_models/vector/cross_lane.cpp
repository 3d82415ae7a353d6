// Instructions that move values between lanes.
#include "isa_models/decode/table.h"
#include "isa_models/numbers/arithmetic.h"
#include "isa_models/vector/operands.h"

namespace gfxsim::isa {
namespace {

/// What decides the lane that a lane reads.
struct Selectors {
  u32 first;   // a scalar operand, or the instruction's offset
  u32 second;  // a scalar operand
  u32 own;     // the lane's word of a vector operand
};

using SourceLane = u32 (*)(u32 lane, Selectors selectors);

enum class Inactive : u8 { read, zero, keep_destination };

struct Gather {
  SourceLane source_of = nullptr;
  Inactive inactive = Inactive::read;
  u32 first = slot::kZero;
  u32 second = slot::kZero;
  Row own = 0;
};

/// `step.b` is the destination's old value.
void gather(Wave& wave, const Step& step) {
  const auto& how = step.detail<Gather>();
  const u64 readable = how.inactive == Inactive::read ? ~u64{0} : wave.exec();
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    const u32 from =
        how.source_of(lane, {wave.sgpr[how.first], wave.sgpr[how.second], wave.vgpr[how.own + lane]}) %
        wave.lanes;
    const u32 otherwise = how.inactive == Inactive::zero ? 0 : wave.vgpr[step.b + lane];
    wave.vgpr[step.d + lane] = bit(readable, from) ? wave.vgpr[step.a + from] : otherwise;
  }
}

void emit_gather(Lowering& lowering, const Gather& how, Row values) {
  const Operand& result = lowering.operand(0);
  const Row old =
      how.inactive == Inactive::keep_destination ? lowering.read_vector(result, Port::destination) : 0;
  const Destination destination(lowering, result, 1, {.always_staged = true});
  lowering.emit({gather, destination.row(), values, old, 0, lowering.keep(how)});
  destination.commit();
}

Rule permlane(SourceLane source_of, bool has_controls = false) {
  return [=](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    lowering.mark(trait::kPermlane);
    Gather how{source_of};
    if (has_controls) {
      // op_sel holds FI and BOUND_CTRL.
      const u32 controls = lowering.list("op_sel");
      how.inactive = bit(controls, 0)   ? Inactive::read
                     : bit(controls, 1) ? Inactive::zero
                                        : Inactive::keep_destination;
    }
    if (lowering.operand_count() == 3) how.own = lowering.read_vector(lowering.operand(2), Port::source1);
    if (lowering.operand_count() == 4) {
      how.first = lowering.read_scalar(lowering.operand(2), Type::b32);
      how.second = lowering.read_scalar(lowering.operand(3), Type::b32);
    }
    emit_gather(lowering, how, fetch_plain(lowering, lowering.operand(1), Type::b32, Port::source0));
  };
}

u32 listed_in_row(u32 lane, Selectors by) {
  return (lane & ~15U) | low_word(field(join_words(by.first, by.second), lane % 16 * 4, 4));
}

u32 swizzled(u32 lane, Selectors by) {
  const u32 pattern = by.first;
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
  emit_gather(lowering, {swizzled, Inactive::zero, lowering.stage_constant(lowering.immediate16())},
              lowering.read_vector(lowering.operand(1), Port::source0, 1, Role::stored));
}

/// RDNA 2 and 3 permute each half of a wave64 by itself.
u32 permute_width(Lowering& lowering) {
  return lowering.has(Feature::permutes_by_halves) ? 32 : lowering.lanes();
}

u32 addressed_lane(u32 lane, Selectors by) {
  return lane / by.second * by.second + (by.own + by.first) / 4 % by.second;
}

Gather permute_addressing(Lowering& lowering, Inactive inactive) {
  lowering.runs_on(Pipe::lds, Completion::lds);
  return {addressed_lane, inactive, lowering.stage_constant(lowering.number_or("offset", 0)),
          lowering.stage_constant(permute_width(lowering)),
          lowering.read_vector(lowering.operand(1), Port::source0)};
}

Rule backward_permute(Inactive inactive) {
  return [inactive](Lowering& lowering) {
    const Gather how = permute_addressing(lowering, inactive);
    emit_gather(lowering, how, lowering.read_vector(lowering.operand(2), Port::source1, 1, Role::stored));
  };
}

void scatter(Wave& wave, const Step& step) {
  const auto& how = step.detail<Gather>();
  std::fill_n(wave.vgpr + step.d, wave.lanes, 0);
  for_each_bit(wave.exec(), [&](u32 lane) {
    const u32 to =
        how.source_of(lane, {wave.sgpr[how.first], wave.sgpr[how.second], wave.vgpr[how.own + lane]});
    wave.vgpr[step.d + to] = wave.vgpr[step.a + lane];
  });
}

void lower_forward_permute(Lowering& lowering) {
  const Gather how = permute_addressing(lowering, Inactive::zero);
  const Row values = lowering.read_vector(lowering.operand(2), Port::source1, 1, Role::stored);
  const Destination destination(lowering, lowering.operand(0), 1, {.always_staged = true});
  lowering.emit({scatter, destination.row(), values, 0, 0, lowering.keep(how)});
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
             lowering.emit({read_first_lane, lowering.write_scalars(lowering.operand(0), 1), values});
           })
      .is(trait::kReadLane);
  table
      .add("v_readlane_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             lowering.emit({read_lane, lowering.write_scalars(lowering.operand(0), 1),
                            lowering.read_vector(lowering.operand(1), Port::source0),
                            lowering.read_scalar(lowering.operand(2), Type::b32, Role::lane_select)});
           })
      .is(trait::kReadLane);
  table
      .add("v_writelane_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             lowering.emit({write_lane, lowering.write_vector(lowering.operand(0)),
                            lowering.read_scalar(lowering.operand(1), Type::b32),
                            lowering.read_scalar(lowering.operand(2), Type::b32, Role::lane_select)});
           })
      .is(trait::kWriteLane | trait::kKeepsBits | trait::kInserts);
}

}  // namespace

void add_cross_lane(Table& table) {
  add_single_lanes(table);
  table.add("v_permlane16_b32", permlane(listed_in_row, true));
  table.add("v_permlanex16_b32",
            permlane([](u32 lane, Selectors by) { return listed_in_row(lane, by) ^ 16; }, true));
  table.add("v_permlane16_var_b32",
            permlane([](u32 lane, Selectors by) { return (lane & ~15U) | (by.own & 15); }, true));
  table.add(
      "v_permlanex16_var_b32",
      permlane([](u32 lane, Selectors by) { return (~lane & 16) | (lane & 32) | (by.own & 15); }, true));
  table
      .add("v_permlane64_b32",
           [](Lowering& lowering) {
             lowering.runs_on(Pipe::vector);
             if (lowering.lanes() == 64)
               permlane([](u32 lane, Selectors /*by*/) { return lane ^ 32; })(lowering);
           })
      .is(trait::kPermlane);
  // In these four, the second scalar is the width of a group of lanes.
  table.add("v_permlane_bcast_b32", permlane([](u32 lane, Selectors by) {
              return (lane & ~(by.second - 1)) | (by.first & (by.second - 1));
            }));
  table.add("v_permlane_up_b32", permlane([](u32 lane, Selectors by) {
              return (lane & (by.second - 1)) < by.first ? lane : lane - by.first;
            }));
  table.add("v_permlane_down_b32", permlane([](u32 lane, Selectors by) {
              return u64{lane & (by.second - 1)} + by.first < by.second ? lane + by.first : lane;
            }));
  table.add("v_permlane_xor_b32", permlane([](u32 lane, Selectors by) {
              return (lane ^ by.first) > (lane | (by.second - 1)) ? lane : lane ^ by.first;
            }));
  table.add("v_permlane16_swap_b32", permlane_swap(16)).is(Rate::slow);
  table.add("v_permlane32_swap_b32", permlane_swap(32)).is(Rate::slow);
  table.add("ds_swizzle_b32", lower_swizzle).is(trait::kShuffle);
  table.add("ds_bpermute_b32", backward_permute(Inactive::zero)).is(trait::kShuffle);
  table.add("ds_bpermute_fi_b32", backward_permute(Inactive::read)).is(trait::kShuffle);
  table.add("ds_permute_b32", lower_forward_permute).is(trait::kShuffle);
}

}  // namespace gfxsim::isa
