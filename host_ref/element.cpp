#include "host_ref/element.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace gfxsim::ref {
namespace {

using enum Element::Kind;
using enum Element::Specials;

constexpr auto kElements = std::to_array<Element>({
    {"f64", real, 64, 52, 1023, ieee},
    {"f32", real, 32, 23, 127, ieee},
    {"xf32", real, 32, 23, 127, ieee, 1, 13},
    {"f16", real, 16, 10, 15, ieee},
    {"f16_alt", real, 16, 10, 15, ieee, 1, 3},
    {"bf16", real, 16, 7, 127, ieee},
    {"c64", real, 64, 52, 1023, ieee, 2},
    {"c32", real, 32, 23, 127, ieee, 2},
    {"fp8", real, 8, 3, 7, one_nan},
    {"bf8", real, 8, 2, 15, ieee},
    {"fp8_fnuz", real, 8, 3, 8, nan_for_negative_zero},
    {"bf8_fnuz", real, 8, 2, 16, nan_for_negative_zero},
    {"fp6", real, 6, 3, 1},
    {"bf6", real, 6, 2, 3},
    {"fp4", real, 4, 1, 1},
    {"e8m0", power_of_two, 8, 0, 127, one_nan},
    {"i64", signed_integer, 64},
    {"i32", signed_integer, 32},
    {"i16", signed_integer, 16},
    {"i8", signed_integer, 8},
    {"i4", signed_integer, 4},
    {"u64", unsigned_integer, 64},
    {"u32", unsigned_integer, 32},
    {"u16", unsigned_integer, 16},
    {"u8", unsigned_integer, 8},
    {"u4", unsigned_integer, 4},
    {"u2", unsigned_integer, 2},
});

/// As C, NumPy, PyTorch and Triton spell them. NumPy counts the bits of both parts of a complex number.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"f64", " fp64 double float64 "},
    {"f32", " fp32 float float32 single "},
    {"xf32", " tf32 xfloat32 "},
    {"f16", " fp16 half float16 _float16 __half "},
    {"bf16", " bfloat16 bfloat __bf16 "},
    {"c32", " complex64 "},
    {"c64", " complex128 "},
    {"fp8", " f8 e4m3 e4m3fn fp8_e4m3 float8_e4m3fn fp8e4nv float8e4nv "},
    {"bf8", " e5m2 fp8_e5m2 float8_e5m2 fp8e5 float8e5 "},
    {"fp8_fnuz", " f8_fnuz e4m3fnuz e4m3_fnuz float8_e4m3fnuz fp8e4b8 float8e4b8 "},
    {"bf8_fnuz", " e5m2fnuz e5m2_fnuz float8_e5m2fnuz fp8e5b16 float8e5b16 "},
    {"fp6", " e2m3 "},
    {"bf6", " e3m2 "},
    {"fp4", " e2m1 "},
    {"i4", " int4 "},
    {"i8", " int8 int8_t "},
    {"i16", " int16 int16_t "},
    {"i32", " int int32 int32_t "},
    {"i64", " int64 int64_t "},
    {"u4", " uint4 "},
    {"u8", " uint8 uint8_t "},
    {"u16", " uint16 uint16_t "},
    {"u32", " uint uint32 uint32_t "},
    {"u64", " uint64 uint64_t size_t "},
});

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

constexpr Code ones(int count) { return count >= 64 ? ~Code{0} : (Code{1} << count) - 1; }

/// For exponents of normal doubles.
double two_to(int exponent) { return std::bit_cast<double>(static_cast<Code>(exponent + 1023) << 52); }

int exponent_of(double value) { return static_cast<int>(std::bit_cast<Code>(value) >> 52 & 0x7ff) - 1023; }

Code largest_code(const Element& type) {
  const Code all = ones(type.bits - 1);
  return type.specials == ieee      ? all - ones(type.fraction_bits) - 1
         : type.specials == one_nan ? all - 1
                                    : all;
}

/// For reals of fewer than 32 bits. The loop has no branches, so that it vectorises.
void encode_narrow(const Element& type, std::span<const double> values, Code* codes) {
  const Code sign_bit = Code{1} << (type.bits - 1);
  const Code largest = largest_code(type);
  const Code nan = type.has_nan() ? type.nan(0) : 0;
  const Code overflow = type.specials == ieee ? largest + 1 : type.has_nan() ? nan : largest;
  const Code overflow_sign = type.specials == ieee || !type.has_nan() ? sign_bit : 0;
  const Code zero_sign = type.specials == nan_for_negative_zero ? 0 : sign_bit;
  const double least_normal = two_to(1 - type.bias);
  const double to_shifter = two_to(52 - type.fraction_bits);
  const int dropped_bits = 52 - type.fraction_bits;
  for (const double value : values) {
    const double size = std::fabs(value) < 0x1p200 ? std::fabs(value) : 0x1p200;
    const Code binade = std::bit_cast<Code>(size > least_normal ? size : least_normal) & ~ones(52);
    // Adding this rounds to the type's last place, and leaves the count of those in the low bits.
    const double shifter = std::bit_cast<double>(binade) * to_shifter;
    const Code magnitude = ((binade - std::bit_cast<Code>(least_normal)) >> dropped_bits) +
                           (std::bit_cast<Code>(size + shifter) - std::bit_cast<Code>(shifter));
    const Code sign = std::signbit(value) ? sign_bit : 0;
    const Code finite = magnitude | (magnitude == 0 ? sign & zero_sign : sign);
    const Code number = magnitude > largest ? overflow | (sign & overflow_sign) : finite;
    *codes++ = std::isnan(value) ? nan : number;
  }
}

Code encode_real(const Element& type, double value) {
  if (type.bits == 64) return std::bit_cast<Code>(value);
  if (type.bits == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  Code code = 0;
  encode_narrow(type, {&value, 1}, &code);
  return code;
}

double decode_real(const Element& type, Code code) {
  if (type.bits == 64) return std::bit_cast<double>(code);
  if (type.bits == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(code));
  const Code magnitude = code & ones(type.bits - 1);
  const double sign = code != magnitude ? -1 : 1;
  if (magnitude > largest_code(type))
    return type.specials == ieee && magnitude == largest_code(type) + 1 ? sign * kInfinity : kNan;
  if (type.specials == nan_for_negative_zero && magnitude == 0 && code != 0) return kNan;
  const int exponent = std::max(static_cast<int>(magnitude >> type.fraction_bits), 1);
  const auto steps = static_cast<Index>(magnitude - (static_cast<Code>(exponent - 1) << type.fraction_bits));
  return sign * static_cast<double>(steps) * two_to(exponent - type.bias - type.fraction_bits);
}

}  // namespace

Code Element::encode(double value) const {
  if (kind == real) return encode_real(*this, value);
  if (kind == power_of_two)
    return value > 0 ? static_cast<Code>(std::clamp(std::round(std::log2(value)) + bias, 0.0, 254.0))
                     : nan(0);
  if (!(std::fabs(value) < 0x1p64)) return 0;
  const auto magnitude = static_cast<Code>(std::nearbyint(std::fabs(value)));
  return (value < 0 ? 0 - magnitude : magnitude) & ones(bits);
}

void Element::encode(std::span<const double> values, Code* codes) const {
  if (kind == real && bits < 32) return encode_narrow(*this, values, codes);
  if (is_integer() && bits <= 32) {
    // Adding this leaves the rounded value in the low bits, and the loop vectorises.
    constexpr double kShifter = 0x1.8p52;
    const auto is_huge = [](double value) { return !(std::fabs(value) < 0x1p51); };
    const Code mask = ones(bits);
    for (std::size_t index = 0; index < values.size(); ++index)
      codes[index] = std::bit_cast<Code>(values[index] + kShifter) & mask;
    if (std::ranges::count_if(values, is_huge) == 0) return;
  }
  for (const double value : values) *codes++ = kind == real ? encode_real(*this, value) : encode(value);
}

double Element::decode(Code code) const {
  switch (kind) {
    case real:
      return decode_real(*this, code);
    case power_of_two:
      return code == 0xff ? kNan : two_to(static_cast<int>(code) - bias);
    case unsigned_integer:
      return static_cast<double>(code);
    default:
      return static_cast<double>(static_cast<Index>(code << (64 - bits)) >> (64 - bits));
  }
}

void Element::decode(std::span<const Code> codes, double* values) const {
  if (kind == real && bits == 32) {
    for (const Code code : codes) *values++ = std::bit_cast<float>(static_cast<std::uint32_t>(code));
    return;
  }
  if (kind == signed_integer && bits <= 32) {
    const int unused = 32 - bits;
    for (const Code code : codes) *values++ = static_cast<std::int32_t>(code << unused) >> unused;
    return;
  }
  if (kind != real || bits == 64) {
    for (const Code code : codes) *values++ = decode(code);
    return;
  }
  // A code's bits, moved to a double's places, make a number that is off by the difference of the biases.
  const Code magnitudes = ones(bits - 1);
  const int to_sign = 64 - bits;
  const int to_fraction = 52 - fraction_bits;
  const Code least_normal = Code{1} << fraction_bits;
  const Code rebias = static_cast<Code>(1023 - bias) << 52;
  const double offset = two_to(1 - bias);
  const Code largest = largest_code(*this);
  const Code negative_zero = specials == nan_for_negative_zero ? magnitudes + 1 : ~Code{0};
  const auto is_special = [=](Code code) { return (code & magnitudes) > largest || code == negative_zero; };
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const Code magnitude = codes[index] & magnitudes;
    const bool is_denormal = magnitude < least_normal;
    const double size =
        std::bit_cast<double>(((magnitude | (is_denormal ? least_normal : 0)) << to_fraction) + rebias) -
        (is_denormal ? offset : 0);
    values[index] =
        std::bit_cast<double>(std::bit_cast<Code>(size) | (codes[index] & ~magnitudes) << to_sign);
  }
  if (std::ranges::count_if(codes, is_special) == 0) return;
  for (std::size_t index = 0; index < codes.size(); ++index) {
    if (is_special(codes[index])) values[index] = decode(codes[index]);
  }
}

double Element::largest() const {
  return decode(kind == real           ? largest_code(*this)
                : kind == power_of_two ? 0xfe
                                       : ones(kind == signed_integer ? bits - 1 : bits));
}

double Element::spacing(double value) const {
  if (is_integer()) return 1;
  const int exponent = std::clamp(exponent_of(value), 1 - bias, 1023) - fraction_bits;
  return exponent > -1023 ? two_to(exponent) : std::ldexp(1.0, exponent);
}

double Element::exact_integers() const {
  return std::min(is_integer() ? 0x1p53 : two_to(precision() + 1), largest());
}

Code Element::nan(Code payload) const {
  if (specials == nan_for_negative_zero) return Code{1} << (bits - 1);
  if (specials != ieee) return kind == power_of_two ? 0xff : ones(bits - 1);
  return ones(bits - 1) - ones(fraction_bits - 1) + (payload & ones(fraction_bits - 1));
}

const Element* find_element(std::string_view name) {
  const auto* found = std::ranges::find(kElements, name, &Element::name);
  if (found != kElements.end()) return found;
  for (const auto& [own, aliases] : kAliases) {
    if (name.find(' ') == std::string_view::npos &&
        aliases.find(" " + std::string(name) + " ") != std::string_view::npos)
      return find_element(own);
  }
  return nullptr;
}

const Element& element(std::string_view name) {
  const Element* found = find_element(name);
  if (found == nullptr) throw std::logic_error("there is no element type " + std::string(name));
  return *found;
}

std::span<const Element> all_elements() { return kElements; }

}  // namespace gfxsim::ref
