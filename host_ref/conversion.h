// The last step of a kernel: which values become a given element of an output.
#pragma once

#include <cmath>

#include "host_ref/gemm.h"

namespace gfxsim::ref {

struct Conversion {
  const Element* type = nullptr;
  Rounding rounding = Rounding::nearest;
  bool saturates = false;

  static Conversion of(const Gemm& gemm) { return {gemm.d->type, gemm.rounding, gemm.saturates}; }

  /// What `value` becomes.
  double apply(double value) const;
  /// How far `value` is from the nearest one that becomes `stored`. Rounding is taken to move a value by at
  /// most `most_reach`. It is infinite if just one of the two is NaN.
  double excess(double stored, double value, double most_reach = HUGE_VAL) const;
  void excesses(std::span<const double> stored, const double* values, double* out) const;
};

}  // namespace gfxsim::ref
