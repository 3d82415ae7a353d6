// How far a correct kernel's sums may be from the exact ones. README.md here has the derivation.
#pragma once

#include "host_ref/gemm.h"

namespace gfxsim::ref {

/// Of a sum of some number of products.
struct SumError {
  /// For each unit of the root of the sum of the products' squares.
  Error per_norm;
  Error per_addend;
  /// What flushing to zero may lose.
  double underflow = 0;

  Bounded of(double sum, double norm) const {
    return {sum, (per_norm.most == 0 ? Error{} : per_norm * norm) + Error::of(underflow), per_addend};
  }
};

/// With random signs, no error is more than this many times the typical one.
constexpr double kMostOverTypical = 40;

/// `terms` counts the products that are not zero, as real multiplications. The errors include alpha.
SumError sum_error(const Gemm& gemm, Index terms);

/// The most that multiplying by a scalar can enlarge either part of a number.
double size_of(std::complex<double> value);
/// The least power of two up to 16 that makes alpha and beta whole, or 0 if none does.
double scalars_denominator(const Gemm& gemm);
/// Whether `alpha * a * b + beta * c` is worked out in integers alone.
bool stays_integer(const Gemm& gemm);

}  // namespace gfxsim::ref
