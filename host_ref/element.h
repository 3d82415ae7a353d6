// The types that tensors hold. These conversions are written apart from the simulator's on purpose.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gfxsim::ref {

using Index = std::int64_t;
using Code = std::uint64_t;

struct Element {
  enum class Kind : std::uint8_t { signed_integer, unsigned_integer, real, power_of_two };
  /// What the highest codes of a real type mean.
  enum class Specials : std::uint8_t { none, ieee, one_nan, nan_for_negative_zero };

  std::string_view name;
  Kind kind;
  int bits;  // of one part
  int fraction_bits = 0;
  int bias = 0;
  Specials specials = Specials::none;
  int parts = 1;        // 2 if complex
  int unused_bits = 0;  // low bits of the fraction that arithmetic ignores

  bool is_integer() const { return kind == Kind::signed_integer || kind == Kind::unsigned_integer; }
  bool is_complex() const { return parts == 2; }
  bool has_sign() const { return kind == Kind::signed_integer || kind == Kind::real; }
  bool has_nan() const { return specials != Specials::none; }
  /// The fraction bits that count.
  int precision() const { return fraction_bits - unused_bits; }

  /// Reals round to nearest even, and overflow to infinity, NaN or the largest value, whichever comes first
  /// that the type has. Integers round and wrap.
  Code encode(double value) const;
  void encode(std::span<const double> values, Code* codes) const;
  double decode(Code code) const;
  void decode(std::span<const Code> codes, double* values) const;
  double round(double value) const { return decode(encode(value)); }
  double largest() const;
  /// The distance between neighbouring values near `value`.
  double spacing(double value) const;
  /// Every integer up to this is a value of the type.
  double exact_integers() const;
  /// A NaN, with as much of `payload` as fits.
  Code nan(Code payload) const;
};

/// By name or usual alias, in lower case; null if there is none.
const Element* find_element(std::string_view name);
/// For a name that is known to exist.
const Element& element(std::string_view name);
std::span<const Element> all_elements();

}  // namespace gfxsim::ref
