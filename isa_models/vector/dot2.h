// The two-element float dot product, which has both instructions and a fused form.
#pragma once

#include <cmath>

#include "isa_models/numbers/half.h"

namespace gfxsim::isa {

template <class T, class Sum>
constexpr auto kDot2 = [](Pair<T> a, Pair<T> b, Sum c) {
  return Sum(std::fma(f32{a.high}, f32{b.high}, std::fma(f32{a.low}, f32{b.low}, f32{c})));
};

}  // namespace gfxsim::isa
