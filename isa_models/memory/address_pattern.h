// What the lanes' 32-bit offsets have in common.
#pragma once

#include "isa_models/memory/lane_moves.h"

namespace gfxsim::isa {

template <u32 Lanes>
[[gnu::always_inline]] inline bool all_between(const u32* offsets, u32 lowest, u32 highest) {
  HostWords furthest{};
#pragma GCC unroll 8
  for (u32 first = 0; first < Lanes; first += kHostWords) {
    const HostWords distances = load<HostWords>(offsets + first) - lowest;
    furthest = distances > furthest ? distances : furthest;
  }
  return !any_bit(furthest > highest - lowest);
}

/// Whether `reach` bytes from every offset lie within `size`, which is below 2^32.
template <u32 Lanes>
[[gnu::always_inline]] inline bool all_reach_within(const u32* offsets, u64 reach, u64 size) {
  return reach <= size && all_between<Lanes>(offsets, 0, low_word(size - reach));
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
