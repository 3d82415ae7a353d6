// The helpers of the division sequence, and of trigonometric argument reduction.
#include "isa_models/numbers/float_rules.h"
#include "isa_models/vector/operation.h"

namespace gfxsim::isa {
namespace {

using namespace op;

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif

template <class T>
struct Division {
  static constexpr bool kDouble = sizeof(T) == 8;
  static constexpr T kUp = static_cast<T>(kDouble ? 0x1p128 : 0x1p64);
  static constexpr i32 kFarApart = kDouble ? 768 : 96;
  static constexpr i32 kTinyNumerator = kDouble ? 53 : 24;
  static constexpr i32 kHugeDenominator = kDouble ? 2045 : 253;

  /// Scales `value`, which is the denominator or the numerator, so that the iteration meets no denormal.
  /// The carry says that only one of the two is scaled, so that the quotient must be scaled back. Unlike the
  /// guides' pseudocode, hardware looks only at the exponent fields, even that of a zero.
  static Carried<T> scale(T value, T denominator, T numerator) {
    const i32 top = exponent_field(numerator);
    const i32 bottom = exponent_field(denominator);
    const bool apart = std::abs(top - bottom) >= kFarApart;
    if (top > kTinyNumerator && bottom != 0 && bottom < kHugeDenominator && !apart && !is_nan(value))
      return {value, false};
    unusual();
    const bool is_denominator = bits_of(value) == bits_of(denominator);
    if (numerator == 0 || denominator == 0) return {invalid_nan<T>(), apart};
    if (bottom >= kHugeDenominator) return {value * (is_denominator || !apart ? 1 / kUp : 1), apart};
    if (apart) return {value * (is_denominator == (top > bottom) ? kUp : 1), true};
    return {value * (bottom == 0 || top <= kTinyNumerator ? kUp : 1), false};
  }

  static T fma_and_scale_back(T a, T b, T quotient, bool scaled) {
    if (const T sum = std::fma(a, b, quotient); !scaled && !is_nan(sum)) return sum;
    unusual();
    const T unscaled = kRuledFma<T>(a, b, quotient, {FloatRules::kApply});
    if (!scaled || is_nan(unscaled)) return unscaled;
    const T factor = std::fabs(quotient) >= 2 ? kUp : 1 / kUp;
    if constexpr (kDouble) {
      return static_cast<T>((Quad{a} * Quad{b} + Quad{quotient}) * Quad{factor});
    } else {
      return static_cast<T>(add_to_odd(f64{a} * f64{b}, quotient) * factor);
    }
  }
};

/// The immediate's low bits are the rounding mode, bit 2 limits overflow, and bit 3 flushes underflow.
template <class T>
constexpr auto kFixUp = [](T quotient, T denominator, T numerator, Immediate how) {
  using Bits = FloatBits<T>;
  const Host<T> top = numerator;
  const Host<T> bottom = denominator;
  const u64 sign = (bits_of(numerator) ^ bits_of(denominator)) & Bits::kSign;
  const i32 least_exponent = sizeof(T) == 8 ? -1075 : -150;
  const u32 rounding = how.value & 3;
  const bool rounds_away = rounding == (sign == 0 ? 1 : 2);
  const auto is_finite_nonzero = [](T value) {
    return static_cast<Bits::Bits>(magnitude_bits(value) - 1) < Bits::kExponent - 1;
  };
  const bool vanishes = exponent_field(numerator) - exponent_field(denominator) < least_exponent;
  if (is_finite_nonzero(numerator) && is_finite_nonzero(denominator) && !vanishes &&
      magnitude_bits(quotient) < Bits::kExponent)
    return from_bits<T>(sign | magnitude_bits(quotient));
  unusual();
  if (std::isnan(top)) return quiet(numerator);
  if (std::isnan(bottom)) return quiet(denominator);
  if ((top == 0 && bottom == 0) || (std::isinf(top) && std::isinf(bottom))) return invalid_nan<T>();
  if (bottom == 0 || std::isinf(top)) return from_bits<T>(sign | Bits::kExponent);
  if (top == 0 || std::isinf(bottom)) return from_bits<T>(sign);
  if (vanishes) return from_bits<T>(sign | (rounds_away && !bit(how.value, 3) ? 1 : 0));
  // An iteration that overflowed leaves infinity or NaN.
  const bool infinite = (rounding == 0 || rounds_away) && !bit(how.value, 2);
  return from_bits<T>(sign | (Bits::kExponent - (infinite ? 0 : 1)));
};

/// An f32 or f64 quotient passes through unflushed.
template <class T>
Rule fix_up(u32 flags = 0) {
  return [flags](Lowering& lowering) {
    const FloatRules rules = float_rules(lowering, kTypeOf<T>);
    const u32 how = float_mode(lowering, mode::kRound, kTypeOf<T>) |
                    (rules.has(FloatRules::kLimitsOverflow) ? 4 : 0) |
                    (rules.has(FloatRules::kFlushesResult) ? 8 : 0);
    const u32 keeps = sizeof(T) == 2 ? 0 : kKeepsFirstDenormal | kKeepsDenormalResult;
    lower_operation(lowering, operation(kFixUp<T>, flags | keeps), {how});
  };
}

/// The first 1,216 bits after the point of 2 / pi.
constexpr std::array<u64, 19> kTwoOverPi = {
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x6492eea09d1921c,  0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

f64 segment_of_two_over_pi(f64 angle, u32 segment) {
  constexpr i32 kKeptBits = 1201;
  const i32 exponent = exponent_field(angle);
  const i32 shift = static_cast<i32>(segment & 31) * 53 + std::max(exponent - 1077, 0);
  u64 bits = 0;
  for (i32 index = shift; index < shift + 53; ++index) {
    bits = bits << 1 | u64{index < kKeptBits && bit(kTwoOverPi[index / 64], 63 - index % 64)};
  }
  return std::ldexp(static_cast<f64>(bits), -53 - shift + (exponent >= 1968 ? 128 : 0));
}

template <class T>
void add_steps(Table& table, const std::string& type) {
  add_lanewise(table, "v_div_scale_" + type, [](T a, T b, T c) { return Division<T>::scale(a, b, c); });
  add_lanewise(
      table, "v_div_fmas_" + type,
      [](T a, T b, T c, LaneBit scaled) { return Division<T>::fma_and_scale_back(a, b, c, scaled.set); },
      kKeepsDenormalSources)
      .multiply_adds(1)
      .is(trait::kDivFmas);
  table.add("v_div_fixup_" + type, fix_up<T>());
}

}  // namespace

void add_vector_division(Table& table) {
  add_steps<f32>(table, "f32");
  add_steps<f64>(table, "f64");
  table.add("v_div_fixup_f16", fix_up<F16>());
  table.add("v_div_fixup_legacy_f16", fix_up<F16>(kClearsOtherHalf));
  add_lanewise(
      table, "v_trig_preop_f64",
      [](f64 angle, u32 segment) { return segment_of_two_over_pi(angle, segment); }, kRoundsTowardZero);
}

}  // namespace gfxsim::isa
