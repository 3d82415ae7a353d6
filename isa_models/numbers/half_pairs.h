// Widens registers of two f16 each. The auto-vectoriser would take the halves apart separately, at twice the
// cost.
#pragma once

#include <cstring>

#include "isa_models/types.h"

namespace gfxsim::isa {

/// `flip` is applied to each word first.
template <std::size_t Count>
[[gnu::always_inline]] inline void widen_half_pairs(const u32* words, f32* lows, f32* highs, u32 flip = 0) {
  using Words = u32 __attribute__((vector_size(16)));
  using Halves = _Float16 __attribute__((vector_size(16)));
  using Floats = f32 __attribute__((vector_size(32)));
#pragma GCC unroll 8
  for (std::size_t first = 0; first < Count; first += 8) {
    const auto sorted = [&](std::size_t at) {
      Words four;
      std::memcpy(&four, words + at, sizeof four);
      const auto halves = std::bit_cast<Halves>(four ^ flip);
      return __builtin_shufflevector(halves, halves, 0, 2, 4, 6, 1, 3, 5, 7);
    };
    const Halves one = sorted(first);
    const Halves other = sorted(first + 4);
    const Floats low =
        __builtin_convertvector(__builtin_shufflevector(one, other, 0, 1, 2, 3, 8, 9, 10, 11), Floats);
    const Floats high =
        __builtin_convertvector(__builtin_shufflevector(one, other, 4, 5, 6, 7, 12, 13, 14, 15), Floats);
    std::memcpy(lows + first, &low, sizeof low);
    std::memcpy(highs + first, &high, sizeof high);
  }
}

}  // namespace gfxsim::isa
