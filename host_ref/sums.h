// The product of A and B in a region of D, from Eigen in f64 or checked by it, and how large the terms of
// each sum are.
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

/// What is kept for each element lies row after row.
struct Sums {
  enum class Method : std::uint8_t { eigen, integers };

  /// Integers are used only for a large region whose data suits them.
  Sums(const Gemm& gemm, const Region& region, Method method = Method::integers);

  /// By column, `factor` times each of `norms` is at least the root of the sum of the products' squares.
  struct RowNorms {
    double factor;
    const double* norms;
  };

  /// The row counts from the region's first.
  RowNorms norms_of(Index row) const {
    return norms.empty() ? RowNorms{row_norms[row], column_norms.data()}
                         : RowNorms{1, &norms[row * column_norms.size()]};
  }

  Method made_by = Method::eigen;
  std::array<std::vector<double>, 2> parts;
  /// How many elements of each row of A, and each column of B, are not zero.
  std::vector<Index> row_terms;
  std::vector<Index> column_terms;
  /// Generated data is even enough for a bound from A and B apart. The user's gets a norm for each element.
  std::vector<double> row_norms;
  std::vector<double> column_norms;
  std::vector<double> norms;
  /// What matrix cores may lose by flushing denormal factors. It is empty if that is nothing.
  std::vector<double> flushed;
};

}  // namespace gfxsim::ref
