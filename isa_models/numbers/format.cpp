#include "isa_models/numbers/format.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "isa_models/numbers/half.h"

namespace gfxsim::isa {
f32 decode(Format format, u32 code) {
  switch (format) {
    case Format::f16:
      return from_bits<F16>(code);
    case Format::bf16:
      return from_bits<BF16>(code);
    case Format::f32:
      return from_bits<f32>(code);
    default:
      return narrow_value(format, code);
  }
}

u32 encode(Format format, f64 value, Rounding rounding) {
  const Encoding encoding = encoding_of(format);
  const u32 sign = std::signbit(value) ? encoding.sign : 0;
  const bool only_finite = encoding.nan == Encoding::kNone;
  if (std::isnan(value)) return sign | (only_finite ? encoding.largest : encoding.nan);

  f64 magnitude = std::numeric_limits<f64>::infinity();
  if (std::isfinite(value)) {
    const i32 exponent = std::max(value == 0 ? -2000 : std::ilogb(value), 1 - encoding.bias);
    const f64 units = std::ldexp(std::fabs(value), encoding.mantissa_bits - exponent);
    const auto cut = [&] {
      return std::ldexp(std::floor(std::ldexp(units, rounding.noise_bits)), -rounding.noise_bits);
    };
    const f64 rounded =
        rounding.noise ? std::floor(cut() + std::ldexp(*rounding.noise, -32)) : roundeven(units);
    // A carry out of the mantissa moves into the exponent by itself.
    magnitude = std::ldexp(exponent + encoding.bias - 1, encoding.mantissa_bits) + rounded;
  }
  if (magnitude > encoding.largest) {
    if (only_finite || rounding.saturate) return sign | encoding.largest;
    return sign | (encoding.infinity == Encoding::kNone ? encoding.nan : encoding.infinity);
  }
  if (magnitude == 0 && !encoding.has_negative_zero()) return 0;
  return sign | static_cast<u32>(magnitude);
}

}  // namespace gfxsim::isa
