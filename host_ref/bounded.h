// A value together with how far a correct kernel may be from it. README.md here derives the rules.
#pragma once

#include "host_ref/element.h"

namespace gfxsim::ref {

struct Error {
  /// No element of a correct kernel is further off.
  double most = 0;
  /// Its elements are no further off than this on average.
  double typical = 0;

  static Error of(double size) { return {size, size}; }
  Error operator+(Error other) const { return {most + other.most, typical + other.typical}; }
  Error operator*(double factor) const { return {most * factor, typical * factor}; }
};

struct Bounded {
  double value = 0;
  Error error;
  /// A kernel may start a sum from what is to be added to it. That addend then gains this share of its size
  /// as error.
  Error per_addend;
};

/// Arithmetic in a kernel's compute type: each operation passes on its operands' errors, and adds a rounding
/// unless they have none and the result needs none.
class BoundedArithmetic {
 public:
  explicit BoundedArithmetic(const Element& type);

  Bounded constant(double value) const { return rounded(value, {}); }
  Bounded add(const Bounded& a, const Bounded& b) const;
  Bounded multiply(const Bounded& a, const Bounded& b) const;
  Bounded divide(const Bounded& a, const Bounded& b) const;
  static Bounded negate(const Bounded& a) { return {-a.value, a.error, a.per_addend}; }
  static Bounded min(const Bounded& a, const Bounded& b) { return negate(max(negate(a), negate(b))); }
  static Bounded max(const Bounded& a, const Bounded& b);
  Bounded exp(const Bounded& a) const;
  Bounded tanh(const Bounded& a) const;
  Bounded sigmoid(const Bounded& a) const;
  /// Allows both the exact form and the usual approximation with tanh.
  Bounded gelu(const Bounded& a) const;
  /// Its derivative, in either form.
  Bounded gelu_slope(const Bounded& a) const;

 private:
  Bounded rounded(double value, Error error, Error per_addend = {}) const;
  Bounded approximated(double value, Error error, double scale) const;

  const Element& type_;
  double unit_;
};

}  // namespace gfxsim::ref
