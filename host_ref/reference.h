// The right answer, and how far from it a correct kernel may be.
#pragma once

#include <map>

#include "host_ref/sum_errors.h"
#include "host_ref/sums.h"

namespace gfxsim::ref {

/// The expected values of a region, before they are rounded to D's type. Rows count from the region's first.
class Reference {
 public:
  Reference(const Gemm& gemm, const Region& region);

  void expect_row(Index row, int part, Bounded* out) const;
  /// What the row would be if each of its sums of products were `sum`.
  void expect_row_with(std::complex<double> sum, Index row, int part, Bounded* out) const;

 private:
  template <class SumOf>
  void expect(Index row, int part, SumOf sum_of, Bounded* out) const;
  const SumError& error_of(Index terms) const;
  void add_c(const Line& line, int part, Bounded* out) const;
  void apply_epilogue(const Line& line, const Bounded* alpha_ab, Bounded* out) const;

  const Gemm& gemm_;
  Region region_;
  BoundedArithmetic arithmetic_;
  Sums sums_;
  mutable std::map<Index, SumError> errors_;  // by the number of terms
};

}  // namespace gfxsim::ref
