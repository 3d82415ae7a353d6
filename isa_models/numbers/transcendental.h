// Functions of an f32 or a narrower float, in f64. They have no call and no table, so lane loops vectorise
// and every host gives the same bits. Each polynomial interpolates its function at Chebyshev nodes.
#pragma once

#include <numbers>

#include "isa_models/numbers/arithmetic.h"

namespace gfxsim::isa::op {

/// By Estrin's scheme, in which the host waits for few results in turn.
template <std::size_t Count>
f64 polynomial(f64 x, const std::array<f64, Count>& coefficients) {
  if constexpr (Count == 1) {
    return coefficients[0];
  } else {
    std::array<f64, (Count + 1) / 2> pairs{};
    pairs.back() = coefficients.back();
#pragma GCC unroll 8
    for (std::size_t index = 0; index + 1 < Count; index += 2)
      pairs[index / 2] = std::fma(coefficients[index + 1], x, coefficients[index]);
    return polynomial(x * x, pairs);
  }
}

/// For an exponent of a normal f64.
inline f64 power_of_two(i32 exponent) { return from_bits<f64>(u64{static_cast<u32>(exponent + 1023)} << 52); }

inline f64 exp2_of(f32 x) {
  // Of (2^r - 1) / r, for r up to a half.
  constexpr std::array kTerms = {0x1.62e42fefa39efp-1,  0x1.ebfbdff82c598p-3,  0x1.c6b08d704a0c2p-5,
                                 0x1.3b2ab6fba1ddap-7,  0x1.5d87fe78a5276p-10, 0x1.430913096fd9fp-13,
                                 0x1.ffcbfc670dcd4p-17, 0x1.62bfd47773353p-20, 0x1.b524fae627833p-24,
                                 0x1.e6063f7217bc6p-28, 0x1.e9d3fe395236ap-32};
  constexpr f32 kFar = 200;
  // In this order a NaN passes.
  const f32 above = -kFar > x ? -kFar : x;
  const f32 near = kFar < above ? kFar : above;
  // Adding this leaves the nearest integer in the low bits, with the exponent's bias.
  constexpr f64 kRounder = 0x1.8p52 + 1023;
  const f64 shifted = f64{near} + kRounder;
  const f64 rest = f64{near} - (shifted - kRounder);
  return std::fma(polynomial(rest, kTerms), rest, 1) * from_bits<f64>(bits_of(shifted) << 52);
}

inline f64 log2_of(f32 x) {
  // Of log2((1 + z) / (1 - z)) / z, by the square of z.
  constexpr std::array kTerms = {0x1.71547652b82fep+1, 0x1.ec709dc3a047fp-1, 0x1.2776c50ee3539p-1,
                                 0x1.a61762d716c6fp-2, 0x1.484afb43b2b43p-2, 0x1.0ca16bfed9848p-2,
                                 0x1.c46ba705cde9ep-3, 0x1.b5ac2d923be06p-3};
  constexpr f32 kInfinity = std::numeric_limits<f32>::infinity();
  const bool is_denormal = x < std::numeric_limits<f32>::min();
  const u32 bits = bits_of(is_denormal ? x * 0x1p24F : x);
  const i32 exponent = static_cast<i32>(bits - bits_of(std::numbers::sqrt2_v<f32> / 2)) >> 23;
  const f64 mantissa = from_bits<f32>(bits - (static_cast<u32>(exponent) << 23));
  const f64 z = (mantissa - 1) / (mantissa + 1);
  const f64 finite = std::fma(polynomial(z * z, kTerms), z, exponent - (is_denormal ? 24 : 0));
  const f32 other = x == 0 ? -kInfinity : x < 0 ? std::numeric_limits<f32>::quiet_NaN() : x;
  return x > 0 && x < kInfinity ? finite : other;
}

inline f64 part_of_turn(f64 turns) { return turns - __builtin_roundeven(turns); }

/// Reducing before multiplying by 2 pi makes the zeros exact.
inline f64 sine_of_turns(f64 turns) {
  // Of (sin(x) / x - 1) / x^2, by the square of x.
  constexpr std::array kTerms = {-0x1.5555555555555p-3,  0x1.1111111111107p-7,   -0x1.a01a01a018aacp-13,
                                 0x1.71de3a5456633p-19,  -0x1.ae6455a1cdfddp-26, 0x1.61240158708f1p-33,
                                 -0x1.ae5137d193396p-41, 0x1.89a46890c7ff8p-49};
  const f64 reduced = part_of_turn(turns);
  const f64 folded = std::fabs(reduced) > 0.25 ? std::copysign(0.5, reduced) - reduced : reduced;
  const f64 angle = 2 * std::numbers::pi * folded;
  const f64 square = angle * angle;
  return turns == 0 ? turns : folded == 0 ? 0 : std::fma(polynomial(square, kTerms) * square, angle, angle);
}

inline f64 cosine_of_turns(f64 turns) { return sine_of_turns(part_of_turn(turns) + 0.25); }

/// As `std::ldexp`, exactly for what an f32 holds, and with one rounding for an f64.
template <class T>
f64 scale_by_power(T value, i32 exponent) {
  if constexpr (sizeof(T) < 8) {
    return f64{value} * power_of_two(std::clamp(exponent, -500, 500));
  } else {
    // A step down stops 53 bits short of the denormals, so that only the last product can round.
    constexpr i32 kLeastStep = -1022 + 53;
#pragma GCC unroll 2
    for (u32 step = 0; step < 2; ++step) {
      const i32 part = exponent > 1023 ? 1023 : exponent < -1022 ? kLeastStep : 0;
      value *= power_of_two(part);
      exponent -= part;
    }
    return value * power_of_two(std::clamp(exponent, -1022, 1023));
  }
}

template <class T>
struct Split {
  T mantissa;
  i32 exponent;
};

/// As `std::frexp`, for an f32 or an f64.
template <class T>
Split<T> split_exponent(T value) {
  using Bits = FloatBits<T>;
  constexpr typename Bits::Bits kHalf = std::bit_cast<typename Bits::Bits>(T{0.5});
  const bool is_denormal = exponent_field(value) == 0;
  const T normal = is_denormal ? value * T{0x1p64} : value;
  const bool splits = std::isfinite(value) && value != 0;
  const i32 exponent = exponent_field(normal) - exponent_field(T{0.5}) - (is_denormal ? 64 : 0);
  return {splits ? from_bits<T>((bits_of(normal) & ~Bits::kExponent) | kHalf) : value, splits ? exponent : 0};
}

}  // namespace gfxsim::isa::op
