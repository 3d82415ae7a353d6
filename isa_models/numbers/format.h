// Element formats of the matrix and conversion instructions.
#pragma once

#include <optional>

#include "isa_models/types.h"

namespace gfxsim::isa {

enum class Format : u8 {
  fp8,
  bf8,
  fp6,
  bf6,
  fp4,
  fp8_fnuz,
  bf8_fnuz,
  e5m3,
  e8m0,
  i8,
  u8,
  i4,
  u4,
  f16,
  bf16,
  xf32,
  f32,
  i32,
  f64,
};

constexpr u32 bits_of(Format format) {
  switch (format) {
    case Format::fp4:
    case Format::i4:
    case Format::u4:
      return 4;
    case Format::fp6:
    case Format::bf6:
      return 6;
    case Format::f16:
    case Format::bf16:
      return 16;
    case Format::xf32:
    case Format::f32:
    case Format::i32:
      return 32;
    case Format::f64:
      return 64;
    default:
      return 8;
  }
}

/// How a float format spells its values.
struct Encoding {
  static constexpr u32 kNone = ~0U;

  u32 sign;  // the sign bit, or 0
  i32 mantissa_bits;
  i32 bias;
  u32 largest;   // the largest finite magnitude
  u32 infinity;  // its magnitude
  u32 nan;       // the code that a conversion gives

  constexpr bool has_negative_zero() const { return nan != sign; }
};

constexpr Encoding encoding_of(Format format) {
  constexpr u32 kNone = Encoding::kNone;
  switch (format) {
    case Format::fp8:
      return {0x80, 3, 7, 0x7e, kNone, 0x7f};
    case Format::bf8:
      return {0x80, 2, 15, 0x7b, 0x7c, 0x7e};
    case Format::fp8_fnuz:
      return {0x80, 3, 8, 0x7f, kNone, 0x80};
    case Format::bf8_fnuz:
      return {0x80, 2, 16, 0x7f, kNone, 0x80};
    case Format::fp6:
      return {0x20, 3, 1, 0x1f, kNone, kNone};
    case Format::bf6:
      return {0x20, 2, 3, 0x1f, kNone, kNone};
    case Format::fp4:
      return {0x8, 1, 1, 0x7, kNone, kNone};
    case Format::e5m3:
      return {0, 3, 15, 0xfe, kNone, 0xff};
    case Format::f16:
      return {0x8000, 10, 15, 0x7bff, 0x7c00, 0x7e00};
    case Format::bf16:
      return {0x8000, 7, 127, 0x7f7f, 0x7f80, 0x7fc0};
    default:
      return {0x80000000, 23, 127, 0x7f7fffff, 0x7f800000, 0x7fc00000};
  }
}

/// The value in the low bits of `word`, for a format of at most 8 bits. With a constant format it has no
/// branches, so loops over it vectorise.
[[gnu::always_inline]] inline f32 narrow_value(Format format, u32 word) {
  constexpr u32 kNanBits = 0x7fc00000;
  const u32 code = field(word, 0, bits_of(format));
  if (format == Format::i8 || format == Format::i4)
    return static_cast<f32>(sign_extend(code, bits_of(format)));
  if (format == Format::u8 || format == Format::u4) return static_cast<f32>(static_cast<i32>(code));
  if (format == Format::e8m0)
    return std::bit_cast<f32>(code == 0xff ? kNanBits : code == 0 ? 1U << 22 : code << 23);
  const Encoding encoding = encoding_of(format);
  const u32 magnitude = code & ~encoding.sign;
  const u32 normal =
      (magnitude << (23 - encoding.mantissa_bits)) + (static_cast<u32>(127 - encoding.bias) << 23);
  const auto least = std::bit_cast<f32>(static_cast<u32>(128 - encoding.bias - encoding.mantissa_bits) << 23);
  const auto denormal = std::bit_cast<u32>(static_cast<f32>(static_cast<i32>(magnitude)) * least);
  u32 bits = magnitude >> encoding.mantissa_bits == 0 ? denormal : normal;
  bits = magnitude > encoding.largest || code == encoding.nan ? kNanBits : bits;
  bits = magnitude == encoding.infinity ? 0x7f800000 : bits;
  return std::bit_cast<f32>(bits | ((code & encoding.sign) != 0 ? 0x80000000 : 0));
}

/// The value of a code of a float format of at most 32 bits.
f32 decode(Format format, u32 code);

struct Rounding {
  /// Overflow gives the largest finite value, and not infinity or NaN.
  bool saturate = false;
  /// For stochastic rounding: a fraction of the last place, over 2^32, to add before truncating.
  std::optional<u32> noise;
  /// The bits below the last place that take part in that sum.
  i32 noise_bits = 32;
};

/// The code of a float format of at most 32 bits, rounded to nearest even unless there is noise.
u32 encode(Format format, f64 value, Rounding rounding = {});

}  // namespace gfxsim::isa
