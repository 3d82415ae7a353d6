// What the lanes' 32-bit offsets have in common.
#pragma once

#include "isa_models/memory/lane_moves.h"

namespace gfxsim::isa {

struct AddressPattern {
  static constexpr u32 kIrregular = ~0U;

  u32 lowest;
  u32 highest;
  u32 stride;  // from one lane to the next, within each 8
  u32 period;  // the lanes after which the offsets repeat
};

/// What is not looked for is given as irregular, or as not repeating.
template <u32 Lanes, bool FindsStride, bool FindsPeriod>
[[gnu::always_inline]] inline AddressPattern find_pattern(const u32* offsets) {
  const u32 stride = offsets[1] - offsets[0];
  const Words8 steps = Words8{0, 1, 2, 3, 4, 5, 6, 7} * stride;
  Words8 least = load<Words8>(offsets);
  Words8 most = least;
  Words8 off_stride{};
  Words8 off_eight{};
  Words8 off_sixteen{};
#pragma GCC unroll 8
  for (u32 first = 0; first < Lanes; first += 8) {
    const auto eight = load<Words8>(offsets + first);
    least = eight < least ? eight : least;
    most = eight > most ? eight : most;
    off_stride |= eight ^ (offsets[first] + steps);
    off_eight |= eight ^ load<Words8>(offsets);
    off_sixteen |= eight ^ load<Words8>(offsets + first % 16);
  }
  const auto reduce = [](Words8 words, auto combine) {
    words = combine(words, __builtin_shufflevector(words, words, 4, 5, 6, 7, 4, 5, 6, 7));
    words = combine(words, __builtin_shufflevector(words, words, 2, 3, 2, 3, 6, 7, 6, 7));
    return combine(words, __builtin_shufflevector(words, words, 1, 1, 1, 1, 5, 5, 5, 5))[0];
  };
  const auto is_zero = [](Words8 words) {
    const auto longs = std::bit_cast<Vector<u64, 4>>(words);
    return (longs[0] | longs[1] | longs[2] | longs[3]) == 0;
  };
  return {reduce(least, [](Words8 x, Words8 y) { return x < y ? x : y; }),
          reduce(most, [](Words8 x, Words8 y) { return x > y ? x : y; }),
          FindsStride && is_zero(off_stride) ? stride : AddressPattern::kIrregular,
          !FindsPeriod || !is_zero(off_sixteen) ? Lanes
          : is_zero(off_eight)                  ? 8
                                                : 16};
}

}  // namespace gfxsim::isa
