// Arithmetic that scalar, vector, packed and atomic instructions share.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <type_traits>

#include "isa_models/numbers/half.h"
#include "isa_models/numbers/unusual.h"

namespace gfxsim::isa::op {

/// The host type in which a float is computed.
template <class T>
using Host = std::conditional_t<std::is_same_v<T, f64>, f64, f32>;

template <class T>
constexpr bool kIsFloat = !std::is_integral_v<T>;

template <class T>
bool is_nan(T value) {
  return std::isnan(Host<T>(value));
}

template <class T>
T quiet(T value) {
  return is_nan(value) ? from_bits<T>(bits_of(value) | FloatBits<T>::kQuiet) : value;
}

template <class T>
constexpr auto kAdd = [](T a, T b) { return T(a + b); };
template <class T>
constexpr auto kSubtract = [](T a, T b) { return T(a - b); };
template <class T>
constexpr auto kMultiply = [](T a, T b) { return T(a * b); };

/// The sum, with its last bit set if it is inexact, so that rounding it to fewer bits is one rounding.
inline f64 add_to_odd(f64 a, f64 b) {
  const f64 sum = a + b;
  const f64 of_b = sum - a;
  const f64 lost = (a - (sum - of_b)) + (b - of_b);
  const bool rounded_up = (lost < 0) != (sum < 0);
  // What an infinite sum lost is NaN.
  return std::fabs(lost) > 0 ? from_bits<f64>((bits_of(sum) - (rounded_up ? 1 : 0)) | 1) : sum;
}

template <class T>
constexpr auto kFma = [](T a, T b, T c) {
  // A product is exact in f64. So is a sum of f16 values that lies near a tie.
  if constexpr (std::is_same_v<T, F16>) {
    return T(f64{a} * f64{b} + f64{c});
  } else if constexpr (std::is_same_v<T, BF16>) {
    return T(add_to_odd(f64{a} * f64{b}, c));
  } else {
    return std::fma(a, b, c);
  }
};

// Of two numbers, where -0 is less than +0.

template <class T>
constexpr auto kOrderedMin = [](T a, T b) {
  return from_bits<T>(bits_of(a < b ? a : b) | (Host<T>(a) == Host<T>(b) ? bits_of(a) : 0));
};
template <class T>
constexpr auto kOrderedMax = [](T a, T b) {
  return from_bits<T>(bits_of(a > b ? a : b) & (Host<T>(a) == Host<T>(b) ? bits_of(a) : ~0ULL));
};

/// A NaN gives way to a number.
template <class T>
constexpr auto kMin = [](T a, T b) {
  if constexpr (kIsFloat<T>) {
    return is_nan(b) ? quiet(a) : is_nan(a) ? b : kOrderedMin<T>(a, b);
  } else {
    return a < b ? a : b;
  }
};

template <class T>
constexpr auto kMax = [](T a, T b) {
  if constexpr (kIsFloat<T>) {
    return is_nan(b) ? quiet(a) : is_nan(a) ? b : kOrderedMax<T>(a, b);
  } else {
    return a > b ? a : b;
  }
};

/// IEEE 754-2019's minimum and maximum, which pass a NaN on.
template <class T>
constexpr auto kMinimum = [](T a, T b) {
  if (!std::isunordered(Host<T>(a), Host<T>(b))) return kOrderedMin<T>(a, b);
  unusual();
  return quiet(is_nan(a) ? a : b);
};
template <class T>
constexpr auto kMaximum = [](T a, T b) {
  if (!std::isunordered(Host<T>(a), Host<T>(b))) return kOrderedMax<T>(a, b);
  unusual();
  return quiet(is_nan(a) ? a : b);
};

/// `outer(inner(a, b), c)`.
template <class T, auto Inner, auto Outer = Inner>
constexpr auto kChain = [](T a, T b, T c) { return Outer(Inner(a, b), c); };

template <class T>
constexpr auto kMedian = [](T a, T b, T c) { return kMax<T>(kMin<T>(a, b), kMin<T>(kMax<T>(a, b), c)); };

template <class T>
constexpr auto kFloor = [](T a) { return T(std::floor(Host<T>(a))); };
template <class T>
constexpr auto kCeil = [](T a) { return T(std::ceil(Host<T>(a))); };
template <class T>
constexpr auto kTrunc = [](T a) { return T(std::trunc(Host<T>(a))); };
template <class T>
constexpr auto kRoundEven = [](T a) {
  if constexpr (std::is_same_v<T, f64>) {
    return __builtin_roundeven(a);
  } else {
    return T(__builtin_roundevenf(a));
  }
};

/// Truncates and saturates; NaN gives 0.
template <class Integer, class T>
constexpr auto kToInteger = [](T a) {
  using Limits = std::numeric_limits<Integer>;
  // The first is exact, and the second may have been rounded up.
  constexpr auto kLeast = static_cast<Host<T>>(Limits::min());
  constexpr auto kMost = static_cast<Host<T>>(Limits::max());
  const Host<T> value = a;
  const bool fits = value > kLeast && value < kMost;
  const Integer limit = value >= kMost ? Limits::max() : value <= kLeast ? Limits::min() : 0;
  return fits ? static_cast<Integer>(value) : limit;
};

template <class To, class From>
constexpr auto kConvert = [](From a) { return To(Host<To>(a)); };

constexpr auto kPackTruncated = [](f32 a, f32 b) {
  return Pair<F16>{truncate_to_f16(a), truncate_to_f16(b)};
};

template <class T>
constexpr u32 kBits = sizeof(T) * 8;

template <class T>
constexpr T shift_left(T value, u32 count) {
  return static_cast<T>(static_cast<std::make_unsigned_t<T>>(value) << (count % kBits<T>));
}

template <class T>
constexpr T shift_right(T value, u32 count) {
  return static_cast<T>(value >> (count % kBits<T>));
}

/// Sign-extends if `T` is signed.
template <class T>
constexpr T extract_bits(T value, u32 offset, u32 width) {
  if (width == 0) return 0;
  const u32 spare = kBits<T> - std::min(width, kBits<T>);
  return shift_right(shift_left(shift_right(value, offset), spare), spare);
}

template <class T>
constexpr auto kBitMask =
    [](u32 width, u32 offset) { return shift_left<T>(shift_left<T>(1, width) - 1, offset); };

template <class T>
constexpr auto kReverseBits = [](T value) {
  T reversed = 0;
  for (u32 index = 0; index < kBits<T>; ++index) reversed |= ((value >> index) & 1) << (kBits<T> - 1 - index);
  return reversed;
};

// These three give -1 where no bit is found.
template <class T>
constexpr auto kLeadingZeros = [](T value) { return value == 0 ? -1 : std::countl_zero(value); };
template <class T>
constexpr auto kTrailingZeros = [](T value) { return value == 0 ? -1 : std::countr_zero(value); };
template <class T>
constexpr auto kLeadingSigns = [](T value) {
  using Unsigned = std::make_unsigned_t<T>;
  return kLeadingZeros<Unsigned>(static_cast<Unsigned>(value < 0 ? ~value : value));
};

constexpr auto kMultiplyHighUnsigned = [](u32 a, u32 b) { return high_word(u64{a} * b); };
constexpr auto kMultiplyHighSigned = [](i32 a, i32 b) { return high_word(static_cast<u64>(i64{a} * b)); };

constexpr u32 next_random(u32 state) { return (state << 1) ^ (bit(state, 31) ? 197 : 0); }

/// The relations of a compare are a set of these outcomes.
enum Outcome : u8 { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <class T>
bool holds(T a, T b, u32 outcomes) {
  // Without branches, so that compiled code, which knows the outcomes, keeps only the compares for those.
  const auto counts = [=](Outcome outcome, bool is_so) {
    return u32{is_so} & u32{(outcomes & outcome) != 0};
  };
  bool unordered = false;
  if constexpr (kIsFloat<T>) unordered = std::isunordered(Host<T>(a), Host<T>(b));
  return (counts(kLess, a < b) | counts(kEqual, a == b) | counts(kGreater, a > b) |
          counts(kUnordered, unordered)) != 0;
}

/// The name of each set of outcomes in a float compare.
constexpr std::array<const char*, 16> kFloatRelations = {
    "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "{t,tru}"};
constexpr std::array<const char*, 8> kIntegerRelations = {"f", "lt", "eq", "le", "gt", "{ne,lg}", "ge", "t"};

}  // namespace gfxsim::isa::op
