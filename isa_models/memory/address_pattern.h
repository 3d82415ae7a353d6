// What the lanes' 32-bit offsets have in common.
#pragma once

#include "isa_models/memory/lane_moves.h"

namespace gfxsim::isa {

/// Combines the lanes' words, a host vector at a time.
template <u32 Lanes, class Combine>
[[gnu::always_inline]] inline HostWords fold_lanes(const u32* words, Combine combine) {
  auto folded = load<HostWords>(words);
#pragma GCC unroll 8
  for (u32 first = kHostWords; first < Lanes; first += kHostWords)
    folded = combine(folded, load<HostWords>(words + first));
  return folded;
}

template <u32 Lanes, class Combine>
[[gnu::always_inline]] inline u32 reduce_lanes(const u32* lanes, Combine combine) {
  const HostWords folded = fold_lanes<Lanes>(lanes, combine);
  Words8 words = combine(part_of<0, 8>(folded, folded), part_of<kHostWords - 8, 8>(folded, folded));
  words = combine(words, __builtin_shufflevector(words, words, 4, 5, 6, 7, 4, 5, 6, 7));
  words = combine(words, __builtin_shufflevector(words, words, 2, 3, 2, 3, 6, 7, 6, 7));
  return combine(words, __builtin_shufflevector(words, words, 1, 1, 1, 1, 5, 5, 5, 5))[0];
}

constexpr auto kHigherWords = [](auto x, auto y) { return x > y ? x : y; };

template <u32 Lanes>
[[gnu::always_inline]] inline u32 lowest_of(const u32* offsets) {
  return reduce_lanes<Lanes>(offsets, [](auto x, auto y) { return x < y ? x : y; });
}

template <u32 Lanes>
[[gnu::always_inline]] inline u32 highest_of(const u32* offsets) {
  return reduce_lanes<Lanes>(offsets, kHigherWords);
}

/// Whether `reach` bytes from every offset lie within `size`, which is below 2^32.
template <u32 Lanes>
[[gnu::always_inline]] inline bool all_reach_within(const u32* offsets, u64 reach, u64 size) {
  return reach <= size && !any_bit(fold_lanes<Lanes>(offsets, kHigherWords) > low_word(size - reach));
}

/// Whether the `kHostWords` lanes from each `first` hold `expected(first)`.
template <u32 Lanes, class Expected>
[[gnu::always_inline]] inline bool lanes_hold(const u32* words, Expected expected) {
  HostWords differences{};
#pragma GCC unroll 8
  for (u32 first = 0; first < Lanes; first += kHostWords)
    differences |= load<HostWords>(words + first) ^ expected(first);
  return !any_bit(differences);
}

/// From one lane to the next, within each `Run` of them, and modulo 2^32.
template <u32 Lanes, u32 Run = 8>
[[gnu::always_inline]] inline bool has_stride(const u32* offsets, u32 stride) {
  static_assert(Run <= kHostWords);
  const auto places = []<u32... Lane>(std::integer_sequence<u32, Lane...>) {
    return HostWords{Lane % Run...};
  }(std::make_integer_sequence<u32, kHostWords>{});
  return offsets[Run - 1] - offsets[0] == (Run - 1) * stride && lanes_hold<Lanes>(offsets, [=](u32 first) {
           const auto own = load<HostWords>(offsets + first);
           return shuffled<kHostWords, [](u32 lane) { return lane / Run * Run; }>(own, own) + places * stride;
         });
}

template <u32 Lanes>
[[gnu::always_inline]] inline bool repeats_every_16(const u32* offsets) {
  return offsets[16] == offsets[0] &&
         lanes_hold<Lanes>(offsets, [=](u32 first) { return load<HostWords>(offsets + first % 16); });
}

/// Whether `start` plus each offset is a multiple of `bytes`, a power of two.
template <u32 Lanes>
[[gnu::always_inline]] inline bool all_aligned(u64 start, const u32* offsets, u32 bytes) {
  HostWords bits{};
#pragma GCC unroll 8
  for (u32 first = 0; first < Lanes; first += kHostWords)
    bits |= load<HostWords>(offsets + first) + low_word(start);
  return !any_bit(bits & (bytes - 1));
}

}  // namespace gfxsim::isa
