#include "isa_models/memory/transfer.h"

#include "isa_models/host_vectors.h"
#include "isa_models/simd.h"

namespace gfxsim::isa {
namespace {

using Words4 = Vector<u32, 4>;
using Words8 = Vector<u32, 8>;

/// Transposes the 4 x 4 matrix in each half of four vectors.
[[gnu::always_inline]] inline void transpose(std::array<Words8, 4>& rows) {
  const Words8 low01 = __builtin_shufflevector(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
  const Words8 low23 = __builtin_shufflevector(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
  const Words8 high01 = __builtin_shufflevector(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
  const Words8 high23 = __builtin_shufflevector(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
  rows[0] = __builtin_shufflevector(low01, low23, 0, 1, 8, 9, 4, 5, 12, 13);
  rows[1] = __builtin_shufflevector(low01, low23, 2, 3, 10, 11, 6, 7, 14, 15);
  rows[2] = __builtin_shufflevector(high01, high23, 0, 1, 8, 9, 4, 5, 12, 13);
  rows[3] = __builtin_shufflevector(high01, high23, 2, 3, 10, 11, 6, 7, 14, 15);
}

/// `Element` is what memory holds; it is extended to a word by its own signedness.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void gather(const Pointers& pointers, u32* rows, std::size_t lanes) {
  if constexpr (Words == 4) {
    for (std::size_t first = 0; first < lanes; first += 8) {
      std::array<Words8, 4> block;
      for (std::size_t index = 0; index < 4; ++index) {
        block[index] =
            __builtin_shufflevector(load<Words4>(pointers[first + index]),
                                    load<Words4>(pointers[first + index + 4]), 0, 1, 2, 3, 4, 5, 6, 7);
      }
      transpose(block);
      for (std::size_t word = 0; word < 4; ++word) store(rows + word * lanes + first, block[word]);
    }
  } else if constexpr (Words == 2) {
    using Longs4 = Vector<u64, 4>;
    for (std::size_t first = 0; first < lanes; first += 8) {
      const auto at = [&](std::size_t lane) { return load<u64>(pointers[first + lane]); };
      const auto one = std::bit_cast<Words8>(Longs4{at(0), at(1), at(4), at(5)});
      const auto other = std::bit_cast<Words8>(Longs4{at(2), at(3), at(6), at(7)});
      store<Words8>(rows + first, __builtin_shufflevector(one, other, 0, 2, 8, 10, 4, 6, 12, 14));
      store<Words8>(rows + lanes + first, __builtin_shufflevector(one, other, 1, 3, 9, 11, 5, 7, 13, 15));
    }
  } else {
    // Whole vectors are stored, since the next instruction loads whole vectors.
    for (std::size_t first = 0; first < lanes; first += 8) {
      for (std::size_t word = 0; word < Words; ++word) {
        const auto at = [&](std::size_t lane) {
          return static_cast<u32>(load<Element>(pointers[first + lane] + word * 4));
        };
        store(rows + word * lanes + first, Words8{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)});
      }
    }
  }
}

/// Lanes store in order, so that the highest wins where two write the same bytes.
template <class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void scatter(const Pointers& pointers, const u32* rows, std::size_t lanes) {
  for (std::size_t first = 0; first < lanes; first += 8) {
    if constexpr (Words == 4) {
      std::array<Words8, 4> block;
      for (std::size_t word = 0; word < 4; ++word) block[word] = load<Words8>(rows + word * lanes + first);
      transpose(block);
      for (std::size_t index = 0; index < 4; ++index)
        store<Words4>(pointers[first + index],
                      __builtin_shufflevector(block[index], block[index], 0, 1, 2, 3));
      for (std::size_t index = 0; index < 4; ++index)
        store<Words4>(pointers[first + index + 4],
                      __builtin_shufflevector(block[index], block[index], 4, 5, 6, 7));
    } else {
      for (std::size_t lane = first; lane < first + 8; ++lane) {
        std::array<Element, Words> elements;
        for (std::size_t word = 0; word < Words; ++word)
          elements[word] = static_cast<Element>(rows[word * lanes + lane]);
        store(pointers[lane], elements);
      }
    }
  }
}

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

template <Direction Way, class Element, u32 Words, class Pointers>
[[gnu::always_inline]] inline void move_through(const Pointers& pointers, const Wave& wave,
                                                const Step& step) {
  if constexpr (Way == Direction::load) {
    gather<Element, Words>(pointers, wave.vgpr + step.d, wave.lanes);
  } else {
    scatter<Element, Words>(pointers, wave.vgpr + step.d, wave.lanes);
  }
}

template <Direction Way, class Element, u32 Words>
[[gnu::noinline]] void move(Wave& wave, const Step& step) {
  alignas(64) LanePointers pointers;
  if (locate(wave, step.detail<Addressing>(), 0, {Way, sizeof(Element) * Words}, pointers)) {
    move_through<Way, Element, Words>(pointers, wave, step);
  } else {
    move_by_dwords(wave, step, Way, Words);
  }
}

struct LdsPointers {
  alignas(64) std::array<u32, kMaxLanes> offsets;
  std::byte* lds;

  std::byte* operator[](std::size_t lane) const { return lds + offsets[lane]; }
};

/// The commonest access of all: every lane active and inside the LDS, which one comparison shows.
template <Direction Way, class Element, u32 Words>
void move_in_lds(Wave& wave, const Step& step) {
  const auto& how = step.detail<Addressing>();
  const u32 start = wave.sgpr[how.scalar] + static_cast<u32>(how.offset);
  LdsPointers pointers;
  pointers.lds = wave.lds.data();
  u32 highest = 0;
  for (u32 first = 0, lanes = wave.lanes; first < lanes; first += 32) {
    const u32* from = wave.vgpr + how.vector + first;
    u32* to = pointers.offsets.data() + first;
    GFXSIM_LANE_LOOP
    for (u32 lane = 0; lane < 32; ++lane) {
      const u32 offset = to[lane] = from[lane] + start;
      highest = offset > highest ? offset : highest;
    }
  }
  if (highest + sizeof(Element) * Words > wave.lds.size() || wave.listener != nullptr) [[unlikely]] {
    move<Way, Element, Words>(wave, step);
  } else {
    move_through<Way, Element, Words>(pointers, wave, step);
  }
}

template <Direction Way, class Element, u32 Words = 1>
Step::Run pick(bool whole_wave_in_lds) {
  return whole_wave_in_lds ? move_in_lds<Way, Element, Words> : move<Way, Element, Words>;
}

template <Direction Way>
Step::Run mover(Lowering& lowering, const Addressing& how, Width width) {
  const bool in_lds =
      how.segment == Segment::lds && how.enabled == slot::kExec && lowering.context().all_lanes != 0;
  switch (width.bytes) {
    case 1:
      return width.is_signed ? pick<Way, i8>(in_lds) : pick<Way, u8>(in_lds);
    case 2:
      return width.is_signed ? pick<Way, i16>(in_lds) : pick<Way, u16>(in_lds);
    case 4:
      return pick<Way, u32>(in_lds);
    case 8:
      return pick<Way, u32, 2>(in_lds);
    case 12:
      return pick<Way, u32, 3>(in_lds);
    default:
      return pick<Way, u32, 4>(in_lds);
  }
}

}  // namespace

void emit_load(Lowering& lowering, const Addressing& addressing, Width width, Row to) {
  lowering.emit({.run = mover<Direction::load>(lowering, addressing, width),
                 .d = to,
                 .imm = lowering.keep(addressing)});
}

void emit_store(Lowering& lowering, const Addressing& addressing, Width width, Row from) {
  Addressing how = addressing;
  how.sees_other_workgroups = false;
  lowering.emit(
      {.run = mover<Direction::store>(lowering, addressing, width), .d = from, .imm = lowering.keep(how)});
}

void lower_load(Lowering& lowering, const Addressing& addressing, Width width, const Operand& data) {
  Placement placement;
  if (width.part != Width::Part::whole) {
    placement.field = {width.part == Width::Part::high_half ? 16U : 0U, 16};
    placement.keeps_rest = !lowering.shape().d16_clears_other_half;
  }
  const Destination destination(lowering, data, width.words(), placement);
  emit_load(lowering, addressing, width, destination.row());
  destination.commit();
}

void lower_store(Lowering& lowering, const Addressing& addressing, Width width, const Operand& data,
                 Port port) {
  const Row rows = lowering.read_vector(data, port, width.words());
  emit_store(lowering, addressing, width,
             width.part == Width::Part::high_half ? extract(lowering, rows, {16, 16}) : rows);
}

}  // namespace gfxsim::isa
