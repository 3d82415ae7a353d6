// Widens registers of two f16 each. The auto-vectoriser would take the halves apart separately, at twice the
// cost.
#pragma once

#include <array>

#include "isa_models/host_vectors.h"

namespace gfxsim::isa {

using HostHalves = Vector<i16, kHostWords>;

/// The low halves of `kHostWords` words, and their high halves.
[[gnu::always_inline]] inline std::array<HostHalves, 2> sort_halves(const u32* words) {
#ifdef __AVX512BW__
  const auto halves = load<Vector<i16, 32>>(words);
  auto both = shuffled<32, [](u32 index) { return index % 16 * 2 + index / 16; }>(halves, halves);
  asm("" : "+v"(both));
  return {part_of<0, 16>(both, both), part_of<16, 16>(both, both)};
#else
  const auto sorted = [&](std::size_t at) {
    const auto halves = load<HostHalves>(words + at);
    HostHalves both = __builtin_shufflevector(halves, halves, 0, 2, 4, 6, 1, 3, 5, 7);
#ifdef __SSSE3__
    // Otherwise clang merges this with the next shuffle, and takes twice the instructions for the two.
    asm("" : "+x"(both));
#endif
    return both;
  };
  const HostHalves one = sorted(0);
  const HostHalves other = sorted(4);
  return {__builtin_shufflevector(one, other, 0, 1, 2, 3, 8, 9, 10, 11),
          __builtin_shufflevector(one, other, 4, 5, 6, 7, 12, 13, 14, 15)};
#endif
}

[[gnu::always_inline]] inline Vector<f32, kHostWords> widen_halves(HostHalves halves) {
  return __builtin_convertvector(std::bit_cast<Vector<_Float16, kHostWords>>(halves),
                                 Vector<f32, kHostWords>);
}

template <std::size_t Count>
[[gnu::always_inline]] inline void widen_half_pairs(const u32* words, f32* lows, f32* highs) {
#pragma GCC unroll 8
  for (std::size_t first = 0; first < Count; first += kHostWords) {
    const auto [low, high] = sort_halves(words + first);
    store(lows + first, widen_halves(low));
    store(highs + first, widen_halves(high));
  }
}

}  // namespace gfxsim::isa
