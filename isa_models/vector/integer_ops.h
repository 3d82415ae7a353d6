// Integer lane operations that have both a plain and a packed instruction.
#pragma once

#include "isa_models/numbers/arithmetic.h"
#include "isa_models/vector/lanes.h"

namespace gfxsim::isa::op {

template <class T>
constexpr auto kExactAdd = [](T a, T b) { return Exact<T>{i64{a} + b}; };
template <class T>
constexpr auto kExactSubtract = [](T a, T b) { return Exact<T>{i64{a} - b}; };
template <class T>
constexpr auto kExactMad = [](T a, T b, T c) { return Exact<T>{i64{a} * b + c}; };
template <class T>
constexpr auto kSaturatingAdd = [](T a, T b) { return saturate<T>(i64{a} + b); };

/// `outer(inner(a, b), c)`, where `clamp` turns a negative result into 0.
template <class T, auto Inner, auto Outer = Inner>
constexpr auto kRectifiedChain = [](T a, T b, T c) {
  const T result = Outer(Inner(a, b), c);
  return Clampable<T>{result, std::max(result, T{0})};
};

constexpr auto kMultiplyLow16 = [](u16 a, u16 b) { return static_cast<u16>(u32{a} * b); };

// The count comes first in the vector shifts.
template <class T, class Count = T>
constexpr auto kShiftLeftReversed = [](Count count, T value) { return shift_left(value, count); };
template <class T, class Count = T>
constexpr auto kShiftRightReversed = [](Count count, T value) { return shift_right(value, count); };

}  // namespace gfxsim::isa::op
