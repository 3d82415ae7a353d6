// A value together with how far a correct kernel may be from it. docs/validation.md derives the rules.
#pragma once

#include "host_ref/element.h"

namespace gfxsim::ref {

struct Bounded {
  double value = 0;
  double error = 0;
};

/// Arithmetic in a kernel's compute type: each operation passes on its operands' errors, and adds a rounding
/// unless they have none and the result needs none.
class BoundedArithmetic {
 public:
  explicit BoundedArithmetic(const Element& type);

  /// The relative error of one operation. It allows for truncation.
  double unit() const { return unit_; }

  Bounded constant(double value) const { return rounded(value, 0); }
  Bounded add(Bounded a, Bounded b) const;
  Bounded multiply(Bounded a, Bounded b) const;
  Bounded divide(Bounded a, Bounded b) const;
  static Bounded min(Bounded a, Bounded b);
  static Bounded max(Bounded a, Bounded b);
  Bounded exp(Bounded a) const;
  Bounded tanh(Bounded a) const;
  Bounded sigmoid(Bounded a) const;
  /// Allows both the exact form and the usual approximation with tanh.
  Bounded gelu(Bounded a) const;

 private:
  Bounded rounded(double value, double error) const;
  Bounded approximated(double value, double error, double scale) const;

  const Element& type_;
  double unit_;
};

}  // namespace gfxsim::ref
