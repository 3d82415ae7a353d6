// Moves a row's values between lanes, a vector of the host at a time.
#pragma once

#include "isa_models/simd.h"
#include "isa_models/wave.h"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace gfxsim::isa {

/// Each lane gets the value of the lane that `sources` names, modulo `lanes`. `to` is another row.
inline void permute_row(u32* to, const u32* from, const u32* sources, u32 lanes) {
#ifdef __AVX512F__
  for (u32 first = 0; first < lanes; first += 16) {
    const __m512i source = _mm512_loadu_si512(sources + first);
    const auto among = [&](const u32* half) {
      return _mm512_permutex2var_epi32(_mm512_loadu_si512(half), source, _mm512_loadu_si512(half + 16));
    };
    const __mmask16 is_upper = _mm512_test_epi32_mask(source, _mm512_set1_epi32(32));
    _mm512_storeu_si512(to + first, _mm512_mask_blend_epi32(is_upper, among(from), among(from + lanes - 32)));
  }
#else
  for (u32 lane = 0; lane < lanes; ++lane) to[lane] = from[sources[lane] & (lanes - 1)];
#endif
}

/// The same for a mask.
inline u64 permute_mask(u64 mask, const u32* sources, u32 lanes) {
  u64 moved = 0;
  for (u32 first = 0; first < lanes; first += 32) {
    const u32* source = sources + first;
    u32 word = 0;
    GFXSIM_LANE_LOOP
    for (u32 lane = 0; lane < 32; ++lane) {
      const u32 half = (source[lane] & (lanes - 32)) != 0 ? high_word(mask) : low_word(mask);
      word |= (half >> source[lane] % 32 & 1) << lane;
    }
    moved |= u64{word} << first;
  }
  return moved;
}

/// The lanes that are not in `kept` get those of `others`.
inline void keep_lanes(u32* row, u64 kept, const u32* others, u32 lanes) {
  for (u32 first = 0; first < lanes; first += 32, row += 32, others += 32) {
    const u32 word = low_word(kept >> first);
    GFXSIM_LANE_LOOP
    for (u32 lane = 0; lane < 32; ++lane) row[lane] = (word & 1U << lane) != 0 ? row[lane] : others[lane];
  }
}

}  // namespace gfxsim::isa
