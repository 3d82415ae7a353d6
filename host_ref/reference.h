// The right answer, from Eigen in f64, and how far from it a correct kernel may be.
#pragma once

#include "host_ref/gemm.h"

namespace gfxsim::ref {

/// Part of one matrix of D.
struct Region {
  Index batch = 0;
  Index row = 0;
  Index column = 0;
  Index rows = 0;
  Index columns = 0;

  auto operator<=>(const Region&) const = default;
};

/// What a sum of `k` products may be off by, as a share of the sum of their magnitudes.
double accumulation_error(const Gemm& gemm, Index k);

/// The expected values of a region, before they are rounded to D's type.
class Reference {
 public:
  Reference(const Gemm& gemm, const Region& region);

  /// One part of a row of the region, which counts from the region's first.
  void expect_row(Index row, int part, Bounded* out) const;

 private:
  void multiply();
  void measure_denormals(Index first, Index depth, int part);
  /// What one row's sums may be off by, in `out`, before alpha.
  void bound_sums(Index row, double scaling_share, Bounded* out) const;
  void add_c(const Line& line, int part, Bounded* out) const;
  void apply_epilogue(const Line& line, Bounded* out) const;

  const Gemm& gemm_;
  Region region_;
  Index k_;
  BoundedArithmetic arithmetic_;
  std::array<std::vector<double>, 2> product_;  // by part, row after row
  std::vector<double> row_norms_;
  std::vector<double> column_norms_;
  // The norms of the denormal elements alone, each taken as the least normal value.
  std::vector<double> row_denormals_;
  std::vector<double> column_denormals_;
};

}  // namespace gfxsim::ref
