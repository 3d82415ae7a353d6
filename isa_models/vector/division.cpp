// The helpers of the division sequence, and of trigonometric argument reduction.
#include "isa_models/numbers/arithmetic.h"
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
  using Wider = std::conditional_t<kDouble, Quad, f64>;
  static constexpr T kUp = static_cast<T>(kDouble ? 0x1p128 : 0x1p64);
  static constexpr i32 kHugeQuotient = kDouble ? 768 : 96;
  static constexpr i32 kTinyNumerator = kDouble ? 53 : 23;

  /// Scales `value`, which is the denominator or the numerator, so that the iteration meets no denormal.
  /// The carry says that only one of the two is scaled, so that the quotient must be scaled back.
  static Carried<T> scale(T value, T denominator, T numerator) {
    constexpr T kLeastNormal = std::numeric_limits<T>::min();
    const T size = std::fabs(denominator);
    const bool is_denominator = value == denominator;
    if (numerator == 0 || denominator == 0) return {std::numeric_limits<T>::quiet_NaN(), false};
    if (exponent_field(numerator) - exponent_field(denominator) >= kHugeQuotient) {
      return {is_denominator ? value * kUp : value, true};
    }
    if (size < kLeastNormal) return {value * kUp, false};
    const bool tiny_quotient = std::fabs(numerator / denominator) < kLeastNormal;
    if (size > 1 / kLeastNormal)
      return {is_denominator || !tiny_quotient ? value / kUp : value, tiny_quotient};
    if (tiny_quotient) return {is_denominator ? value : value * kUp, true};
    return {exponent_field(numerator) <= kTinyNumerator ? value * kUp : value, false};
  }

  static T fma_and_scale_back(T a, T b, T quotient, bool scaled) {
    if (!scaled) return std::fma(a, b, quotient);
    const Wider sum = Wider{a} * Wider{b} + Wider{quotient};
    return static_cast<T>(std::fabs(quotient) >= 2 ? sum * Wider{kUp} : sum / Wider{kUp});
  }
};

template <class T>
constexpr auto kFixUp = [](T quotient, T denominator, T numerator) {
  using Bits = FloatBits<T>;
  const Host<T> top = numerator;
  const Host<T> bottom = denominator;
  const u64 sign = (bits_of(numerator) ^ bits_of(denominator)) & Bits::kSign;
  const i32 least_exponent = sizeof(T) == 8 ? -1075 : -150;
  if (std::isnan(top)) return quiet(numerator);
  if (std::isnan(bottom)) return quiet(denominator);
  if ((top == 0 && bottom == 0) || (std::isinf(top) && std::isinf(bottom))) {
    return from_bits<T>(Bits::kSign | Bits::kExponent | Bits::kQuiet);
  }
  if (bottom == 0 || std::isinf(top)) return from_bits<T>(sign | Bits::kExponent);
  if (top == 0 || std::isinf(bottom) ||
      exponent_field(numerator) - exponent_field(denominator) < least_exponent) {
    return from_bits<T>(sign);
  }
  // An iteration that overflowed leaves NaN.
  return from_bits<T>(sign | (is_nan(quotient) ? Bits::kExponent : bits_of(quotient) & ~Bits::kSign));
};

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
      kKeepsDenormals);
  add_lanewise(table, "v_div_fixup_" + type, kFixUp<T>);
}

}  // namespace

void add_vector_division(Table& table) {
  add_steps<f32>(table, "f32");
  add_steps<f64>(table, "f64");
  add_lanewise(table, "v_div_fixup_f16", kFixUp<F16>);
  add_lanewise(table, "v_div_fixup_legacy_f16", kFixUp<F16>, kClearsOtherHalf);
  add_lanewise(table, "v_trig_preop_f64",
               [](f64 angle, u32 segment) { return segment_of_two_over_pi(angle, segment); });
}

}  // namespace gfxsim::isa
