// Hints for the auto-vectoriser.
#pragma once

// These stand before a loop whose iterations touch no memory of each other's. clang would unroll a short
// `omp simd` loop before vectorising it, and then fear that its rows overlap.
#define GFXSIM_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#ifdef __AVX512F__
#define GFXSIM_LANE_LOOP \
  GFXSIM_PRAGMA(clang loop vectorize(assume_safety) unroll(disable) interleave_count(2))
#else
#define GFXSIM_LANE_LOOP \
  GFXSIM_PRAGMA(clang loop vectorize(assume_safety) unroll(disable) interleave_count(4))
#endif
#define GFXSIM_PANEL_LOOP \
  GFXSIM_PRAGMA(clang loop vectorize(assume_safety) vectorize_width(16) unroll(disable))
#else
#define GFXSIM_LANE_LOOP GFXSIM_PRAGMA(GCC ivdep)
#define GFXSIM_PANEL_LOOP GFXSIM_LANE_LOOP
#endif
