// The two 16-bit floats. They widen to f32 implicitly and round once on construction.
#pragma once

#include "isa_models/types.h"

namespace gfxsim::isa {

/// Narrows so that a later rounding to 16 bits gives what one rounding of `value` would.
inline f32 round_to_odd(f64 value) {
  constexpr u64 kDropped = low_bits(29);
  const u64 bits = std::bit_cast<u64>(value);
  return static_cast<f32>(std::bit_cast<f64>((bits | ((bits & kDropped) + kDropped)) & ~kDropped));
}

struct F16 {
  u16 bits = 0;

  F16() = default;
  explicit F16(f32 value) : bits(std::bit_cast<u16>(static_cast<_Float16>(value))) {}
  explicit F16(f64 value) : F16(round_to_odd(value)) {}
  operator f32() const { return static_cast<f32>(std::bit_cast<_Float16>(bits)); }
};

struct BF16 {
  u16 bits = 0;

  BF16() = default;
  explicit BF16(f32 value) {
    const u32 word = std::bit_cast<u32>(value);
    const bool is_nan = (word & 0x7fffffff) > 0x7f800000;
    bits = static_cast<u16>((is_nan ? word | 0x400000 : word + 0x7fff + ((word >> 16) & 1)) >> 16);
  }
  explicit BF16(f64 value) : BF16(round_to_odd(value)) {}
  operator f32() const { return std::bit_cast<f32>(u32{bits} << 16); }
};

/// Two 16-bit values in one register.
template <class T>
struct Pair {
  T low;
  T high;
};

/// The fields of an IEEE-style float.
template <class T>
struct FloatBits;

template <class Word, u32 MantissaBits>
struct FloatFields {
  using Bits = Word;
  static constexpr u32 kMantissaBits = MantissaBits;
  static constexpr Bits kSign = Bits{1} << (sizeof(Bits) * 8 - 1);
  static constexpr Bits kMantissa = static_cast<Bits>(low_bits(MantissaBits));
  static constexpr Bits kExponent = kSign - 1 - kMantissa;
  static constexpr Bits kQuiet = Bits{1} << (MantissaBits - 1);
};

template <>
struct FloatBits<F16> : FloatFields<u16, 10> {};
template <>
struct FloatBits<BF16> : FloatFields<u16, 7> {};
template <>
struct FloatBits<f32> : FloatFields<u32, 23> {};
template <>
struct FloatBits<f64> : FloatFields<u64, 52> {};

template <class T>
auto bits_of(T value) {
  return std::bit_cast<typename FloatBits<T>::Bits>(value);
}

template <class T>
T from_bits(u64 bits) {
  return std::bit_cast<T>(static_cast<typename FloatBits<T>::Bits>(bits));
}

template <class T>
i32 exponent_field(T value) {
  return static_cast<i32>((bits_of(value) & FloatBits<T>::kExponent) >> FloatBits<T>::kMantissaBits);
}

template <class T>
T flush_denormal(T value) {
  const auto bits = bits_of(value);
  return from_bits<T>((bits & FloatBits<T>::kExponent) == 0 ? bits & FloatBits<T>::kSign : bits);
}

/// Rounds toward zero.
inline F16 truncate_to_f16(f32 value) {
  const F16 nearest(value);
  const bool overshot = __builtin_fabsf(nearest) > __builtin_fabsf(value);
  return from_bits<F16>(nearest.bits - (overshot ? 1 : 0));
}

}  // namespace gfxsim::isa
