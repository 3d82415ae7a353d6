#include "isa_models/memory/transfer.h"

#include "isa_models/memory/coherent_word.h"
#include "isa_models/memory/lane_moves.h"
#include "isa_models/memory/whole_wave.h"

namespace gfxsim::isa {
namespace {

/// For the rare access that a range check cuts in the middle, or a swizzle scatters.
[[gnu::noinline]] void move_by_dwords(Wave& wave, const Step& step, Direction direction, u32 words) {
  // A load may overwrite its own address, so every dword is located first.
  std::array<LanePointers, 4> pointers;
  for (u32 word = 0; word < words; ++word)
    locate(wave, step.detail<Addressing>(), word * 4, {direction, 4}, pointers[word]);
  for (u32 word = 0; word < words; ++word) {
    u32* row = wave.vgpr + step.d + std::size_t{word} * wave.lanes;
    if (direction == Direction::load) {
      gather<u32, 1>(pointers[word], row, wave.lanes);
    } else {
      scatter<u32, 1>(pointers[word], row, wave.lanes);
    }
  }
}

[[gnu::noinline]] void store_by_bytes(Wave& wave, const Step& step, u32 bytes) {
  for (u32 byte = 0; byte < bytes; ++byte) {
    LanePointers pointers;
    locate(wave, step.detail<Addressing>(), byte, {Direction::store, 1}, pointers);
    const u32* row = wave.vgpr + step.d + std::size_t{byte / 4} * wave.lanes;
    for (u32 lane = 0; lane < wave.lanes; ++lane)
      *pointers[lane] = static_cast<std::byte>(row[lane] >> byte % 4 * 8);
  }
}

template <Direction Way, class Element, u32 Words>
void move(Wave& wave, const Step& step) {
  alignas(64) LanePointers pointers;
  if (!locate(wave, step.detail<Addressing>(), 0, {Way, sizeof(Element) * Words}, pointers)) {
    if (Way == Direction::store && step.detail<Addressing>().lds_edge == LdsEdge::stores_by_bytes) {
      store_by_bytes(wave, step, sizeof(Element) * Words);
    } else {
      move_by_dwords(wave, step, Way, Words);
    }
  } else if constexpr (Way == Direction::load) {
    gather<Element, Words>(pointers, wave.vgpr + step.d, wave.lanes);
  } else {
    scatter<Element, Words>(pointers, wave.vgpr + step.d, wave.lanes);
  }
}

template <Direction Way>
void move_words_in_order(Wave& wave, const Step& step) {
  LanePointers pointers;
  locate(wave, step.detail<Addressing>(), 0, {Way, 4}, pointers);
  for (u32 lane = 0; lane < wave.lanes; ++lane) move_in_order(Way, pointers[lane], wave.vgpr[step.d + lane]);
}

template <Direction Way>
Step::Run mover(Width width) {
  switch (width.bytes) {
    case 1:
      return width.is_signed ? move<Way, i8, 1> : move<Way, u8, 1>;
    case 2:
      return width.is_signed ? move<Way, i16, 1> : move<Way, u16, 1>;
    case 4:
      return move<Way, u32, 1>;
    case 8:
      return move<Way, u32, 2>;
    case 12:
      return move<Way, u32, 3>;
    default:
      return move<Way, u32, 4>;
  }
}

}  // namespace

Operand half_of(Operand operand, bool high) {
  operand.half = high ? Operand::Half::high : Operand::Half::low;
  return operand;
}

void emit_load(Lowering& lowering, const Addressing& addressing, Width width, Row to) {
  note_direction(lowering, addressing, Direction::load);
  if (spells_out_order(addressing.sees_other_workgroups, width.bytes))
    return lowering.emit(
        {.run = move_words_in_order<Direction::load>, .d = to, .imm = lowering.keep(addressing)});
  emit_for_whole_wave(lowering, Direction::load, width,
                      {.run = mover<Direction::load>(width), .d = to, .imm = lowering.keep(addressing)});
}

void emit_store(Lowering& lowering, const Addressing& addressing, Width width, Row from) {
  note_direction(lowering, addressing, Direction::store);
  Addressing how = addressing;
  how.sees_other_workgroups = false;
  if (spells_out_order(addressing.sees_other_workgroups, width.bytes))
    return lowering.emit(
        {.run = move_words_in_order<Direction::store>, .d = from, .imm = lowering.keep(how)});
  emit_for_whole_wave(lowering, Direction::store, width,
                      {.run = mover<Direction::store>(width), .d = from, .imm = lowering.keep(how)});
}

void lower_load(Lowering& lowering, const Addressing& addressing, Width width, const Operand& data) {
  const bool high = width.part == Width::Part::high_half;
  Placement placement;
  if (width.part != Width::Part::whole) {
    placement.field = {high ? 16U : 0U, 16};
    lowering.instruction().loaded_bits = high ? kHighHalf : kLowHalf;
    placement.keeps_rest = !lowering.shape().d16_clears_other_half;
  }
  const Destination destination(lowering, placement.keeps_rest ? half_of(data, high) : data, width.words(),
                                placement);
  const std::size_t first_step = lowering.instruction().steps.size();
  emit_load(lowering, addressing, width, destination.row());
  destination.commit();
  if (width.part != Width::Part::whole) fuse_half_load(lowering, first_step, addressing, width);
}

void lower_store(Lowering& lowering, const Addressing& addressing, Width width, const Operand& data,
                 Port port) {
  const bool high = width.part == Width::Part::high_half;
  const Row rows =
      lowering.read_vector(width.bytes < 4 ? half_of(data, high) : data, port, width.words(), Role::stored);
  emit_store(lowering, addressing, width, high ? extract(lowering, rows, {16, 16}) : rows);
}

}  // namespace gfxsim::isa
