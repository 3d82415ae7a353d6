// The lane operations on pairs of 16-bit floats that have opcodes.
#pragma once

#include <cmath>

#include "isa_models/numbers/half.h"

namespace gfxsim::isa {

template <class T, class Sum>
constexpr auto kDot2 = [](Pair<T> a, Pair<T> b, Sum c) {
  return Sum(std::fma(f32{a.high}, f32{b.high}, std::fma(f32{a.low}, f32{b.low}, f32{c})));
};

template <class T, u32 Half>
constexpr auto kWidenedHalf = [](u32 pair) { return f32{from_bits<T>(pair >> 16 * Half)}; };

}  // namespace gfxsim::isa
