// A fused multiply-add on the host's vectors.
#pragma once

#include <cmath>

#include "isa_models/host_vectors.h"

namespace gfxsim::isa {

template <class Values>
[[gnu::always_inline]] inline Values fused_multiply_add(Values a, Values b, Values c) {
#ifdef __clang__
  return __builtin_elementwise_fma(a, b, c);
#else
  for (u32 lane = 0; lane < sizeof c / sizeof c[0]; ++lane) c[lane] = std::fma(a[lane], b[lane], c[lane]);
  return c;
#endif
}

}  // namespace gfxsim::isa
