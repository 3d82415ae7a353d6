// What the lanes' 32-bit offsets have in common.
#pragma once

#include "isa_models/memory/lane_moves.h"

namespace gfxsim::isa {

/// Combines what `eight(first)` gives for each 8 lanes, and then its elements.
template <u32 Lanes, class Eight, class Combine>
[[gnu::always_inline]] inline u32 reduce_lanes(Eight eight, Combine combine) {
  Words8 words = eight(0);
#pragma GCC unroll 8
  for (u32 first = 8; first < Lanes; first += 8) words = combine(words, eight(first));
  words = combine(words, __builtin_shufflevector(words, words, 4, 5, 6, 7, 4, 5, 6, 7));
  words = combine(words, __builtin_shufflevector(words, words, 2, 3, 2, 3, 6, 7, 6, 7));
  return combine(words, __builtin_shufflevector(words, words, 1, 1, 1, 1, 5, 5, 5, 5))[0];
}

template <u32 Lanes>
[[gnu::always_inline]] inline u32 lowest_of(const u32* offsets) {
  return reduce_lanes<Lanes>([=](u32 first) { return load<Words8>(offsets + first); },
                             [](Words8 x, Words8 y) { return x < y ? x : y; });
}

template <u32 Lanes>
[[gnu::always_inline]] inline u32 highest_of(const u32* offsets) {
  return reduce_lanes<Lanes>([=](u32 first) { return load<Words8>(offsets + first); },
                             [](Words8 x, Words8 y) { return x > y ? x : y; });
}

/// Whether each 8 lanes from `first` hold `expected(first)`.
template <u32 Lanes, class Expected>
[[gnu::always_inline]] inline bool lanes_hold(const u32* words, Expected expected) {
  Words8 differences{};
#pragma GCC unroll 8
  for (u32 first = 0; first < Lanes; first += 8) differences |= load<Words8>(words + first) ^ expected(first);
  const auto longs = std::bit_cast<Vector<u64, 4>>(differences);
  return (longs[0] | longs[1] | longs[2] | longs[3]) == 0;
}

/// From one lane to the next, within each 8, and modulo 2^32.
template <u32 Lanes>
[[gnu::always_inline]] inline bool has_stride(const u32* offsets, u32 stride) {
  return offsets[7] - offsets[0] == 7 * stride && lanes_hold<Lanes>(offsets, [=](u32 first) {
           return offsets[first] + Words8{0, 1, 2, 3, 4, 5, 6, 7} * stride;
         });
}

template <u32 Lanes>
[[gnu::always_inline]] inline bool repeats_every_16(const u32* offsets) {
  return offsets[16] == offsets[0] &&
         lanes_hold<Lanes>(offsets, [=](u32 first) { return load<Words8>(offsets + first % 16); });
}

}  // namespace gfxsim::isa
