// Widens registers of two f16 each. The auto-vectoriser would take the halves apart separately, at twice the
// cost.
#pragma once

#include <array>

#include "isa_models/host_vectors.h"

namespace gfxsim::isa {

using Halves8 = Vector<i16, 8>;

/// The low halves of eight words, and their high halves.
[[gnu::always_inline]] inline std::array<Halves8, 2> sort_halves(const u32* words) {
  const auto sorted = [&](std::size_t at) {
    const auto halves = load<Halves8>(words + at);
    Halves8 both = __builtin_shufflevector(halves, halves, 0, 2, 4, 6, 1, 3, 5, 7);
#ifdef __SSSE3__
    // Otherwise clang merges this with the next shuffle, and takes twice the instructions for the two.
    asm("" : "+x"(both));
#endif
    return both;
  };
  const Halves8 one = sorted(0);
  const Halves8 other = sorted(4);
  return {__builtin_shufflevector(one, other, 0, 1, 2, 3, 8, 9, 10, 11),
          __builtin_shufflevector(one, other, 4, 5, 6, 7, 12, 13, 14, 15)};
}

[[gnu::always_inline]] inline Vector<f32, 8> widen_halves(Halves8 halves) {
  return __builtin_convertvector(std::bit_cast<Vector<_Float16, 8>>(halves), Vector<f32, 8>);
}

template <std::size_t Count>
[[gnu::always_inline]] inline void widen_half_pairs(const u32* words, f32* lows, f32* highs) {
#pragma GCC unroll 8
  for (std::size_t first = 0; first < Count; first += 8) {
    const auto [low, high] = sort_halves(words + first);
    store(lows + first, widen_halves(low));
    store(highs + first, widen_halves(high));
  }
}

}  // namespace gfxsim::isa
