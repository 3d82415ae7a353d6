// Swaps, moves between registers that M0 picks, and look-ups in a table held in registers.
#include "isa_models/errors.h"
#include "isa_models/vector/lane_bits.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

void lower_swap(Lowering& lowering) {
  lowering.runs_on(Pipe::vector);
  const bool halves = lowering.syntax().mnemonic.ends_with("16");
  const auto part = [&](u32 index) {
    return halves ? Field{lowering.operand(index).half == Operand::Half::high ? 16U : 0U, 16} : Field{};
  };
  const Row saved = lowering.stage_rows(2);
  for (u32 index = 0; index < 2; ++index) {
    const Row row = lowering.read_vector(lowering.operand(index), static_cast<Port>(index));
    lowering.emit(copy_rows(lowering.row_after(saved, index), extract(lowering, row, part(index)), 1));
  }
  for (u32 index = 0; index < 2; ++index) {
    const Destination destination(
        lowering, lowering.operand(index), 1,
        {.field = part(index), .keeps_rest = true, .port = static_cast<Port>(index)});
    lowering.emit(copy_rows(destination.row(), lowering.row_after(saved, 1 - index), 1));
    destination.commit();
  }
}

/// The bits of M0 that move a register, or none.
struct RelativeMove {
  Field destination;
  Field source;
  bool swaps = false;
  u32 rows = 0;
};

void move_relative(Wave& wave, const Step& step) {
  const auto& move = step.detail<RelativeMove>();
  const auto locate = [&](Row row, Field part) {
    const u64 index = row / wave.lanes + u64{field(wave.sgpr[slot::kM0], part.first, part.width)};
    if (index >= move.rows)
      throw BoundsFault("M0 selects a vector register that the kernel descriptor does not allocate");
    return wave.vgpr + index * wave.lanes;
  };
  if (wave.exec() == 0) return;
  u32* to = locate(step.d, move.destination);
  u32* from = locate(step.a, move.source);
  for_each_bit(wave.exec(), [&](u32 lane) {
    const u32 old = std::exchange(to[lane], from[lane]);
    if (move.swaps) from[lane] = old;
  });
}

Rule relative_move(RelativeMove form) {
  return [form](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    lowering.mark(trait::kIndirect);
    lowering.read_slot(slot::kM0);
    lowering.read_exec();
    RelativeMove move = form;
    move.rows = kStagingRows + lowering.shape().vgprs;
    const Row from = fetch_plain(lowering, lowering.operand(1), Type::b32, Port::source0);
    lowering.emit(
        {move_relative, lowering.write_vector(lowering.operand(0)), from, 0, 0, lowering.keep(move)});
    Instruction& instruction = lowering.instruction();
    Lowering::index_by_m0(instruction.writes.back(), move.destination.first, move.destination.width);
    if (lowering.operand(1).is_vector())
      Lowering::index_by_m0(instruction.reads.back(), move.source.first, move.source.width);
    // Which register changes is known only at run time, so nothing decoded may count on any.
    lowering.end_block();
  };
}

/// Sixteen 4-bit indexes pick from a table of 16 entries, whose low half is `step.b` and high half `step.a`.
void look_up(Wave& wave, const Step& step) {
  const auto width = static_cast<u32>(step.imm);
  const u32 low_bits_count = width == 4 ? 32 : 64;
  const u32 lanes = wave.lanes;
  std::fill_n(wave.vgpr + step.d, width / 2 * lanes, 0);
  for (u32 lane = 0; lane < lanes; ++lane) {
    std::array<u32, 5> entries{};
    for (u32 word = 0; word < width / 2; ++word) {
      const u32 low_words = low_bits_count / 32;
      entries[word] =
          wave.vgpr[(word < low_words ? step.b + word * lanes : step.a + (word - low_words) * lanes) + lane];
    }
    for (u32 index = 0; index < 16; ++index) {
      const u32 pick = read_lane_bits(wave.vgpr + step.c + lane, lanes, index * 4, 4);
      or_lane_bits(wave.vgpr + step.d + lane, lanes, index * width, width,
                   read_lane_bits(entries.data(), 1, pick * width, width));
    }
  }
}

Rule table_look_up(u32 width) {
  return [width](Lowering& lowering) {
    lowering.runs_on(Pipe::vector);
    const auto source = [&](u32 index, bool wide) {
      return fetch_plain(lowering, lowering.operand(index + 1), wide ? Type::u64 : Type::b32,
                         source_port(index));
    };
    const Step sources{look_up, 0, source(0, width == 8), source(1, width != 4), source(2, true), width};
    const Destination destination(lowering, lowering.operand(0), width / 2, {.always_staged = true});
    lowering.emit({look_up, destination.row(), sources.a, sources.b, sources.c, width});
    destination.commit();
  };
}

}  // namespace

void add_register_moves(Table& table) {
  constexpr Field kNone{0, 0};
  table.add("v_swap_{b16,b32}", lower_swap);
  table.add("v_movreld_b32", relative_move({{}, kNone}));
  table.add("v_movrels_b32", relative_move({kNone, {}}));
  table.add("v_movrelsd_b32", relative_move({{}, {}}));
  table.add("v_movrelsd_2_b32", relative_move({{16, 10}, {0, 10}}));
  table.add("v_swaprel_b32", relative_move({{16, 10}, {0, 10}, true}));
  table.add("v_perm_pk16_b4_u4", table_look_up(4));
  table.add("v_perm_pk16_b6_u4", table_look_up(6));
  table.add("v_perm_pk16_b8_u4", table_look_up(8));
}

}  // namespace gfxsim::isa
