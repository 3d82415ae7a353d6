// Widens registers of two f16 each. The auto-vectoriser would take the halves apart separately, at twice the
// cost.
#pragma once

#include "isa_models/host_vectors.h"

namespace gfxsim::isa {

template <std::size_t Count>
[[gnu::always_inline]] inline void widen_half_pairs(const u32* words, f32* lows, f32* highs) {
  using Halves = Vector<_Float16, 8>;
  using Floats = Vector<f32, 8>;
#pragma GCC unroll 8
  for (std::size_t first = 0; first < Count; first += 8) {
    const auto sorted = [&](std::size_t at) {
      const auto halves = load<Halves>(words + at);
      return __builtin_shufflevector(halves, halves, 0, 2, 4, 6, 1, 3, 5, 7);
    };
    const Halves one = sorted(first);
    const Halves other = sorted(first + 4);
    const Floats low =
        __builtin_convertvector(__builtin_shufflevector(one, other, 0, 1, 2, 3, 8, 9, 10, 11), Floats);
    const Floats high =
        __builtin_convertvector(__builtin_shufflevector(one, other, 4, 5, 6, 7, 12, 13, 14, 15), Floats);
    store(lows + first, low);
    store(highs + first, high);
  }
}

}  // namespace gfxsim::isa
