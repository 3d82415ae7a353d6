// How far two results are from each other, and from the reference, in units in the last place.
#pragma once

#include "host_ref/validate.h"
#include "isa_models/types.h"

namespace gfxsim::device {

struct Difference {
  explicit Difference(const ref::Tensor& tensor) : where(tensor.name, tensor.shape()) {}

  /// The elements whose bits differ. Its `worst` has the first result as expected, and ULPs as its share.
  ref::Verdict where;
  u64 bits = 0;
  /// The steps from one value of the type to the other. From NaN to a number they are infinite.
  f64 most_ulps = 0;
};

Difference find_difference(const ref::Tensor& tensor, const ref::Stored& one, const ref::Stored& other);

struct UlpError {
  f64 most = 0;
  f64 mean = 0;
};

/// Of each result's D against Eigen. A ULP is the spacing of D's type at the expected value.
std::vector<UlpError> errors_in_ulps(const ref::Gemm& gemm, std::span<const ref::GemmOutput> results);

}  // namespace gfxsim::device
