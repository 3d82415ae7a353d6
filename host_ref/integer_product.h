// The exact product of matrices whose values are small integers, times a power of two for each k. Generated
// data of up to 16 bits is so, and the host multiplies such integers four to eight times as fast as f64.
// Eigen then checks the result.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "host_ref/element.h"

namespace gfxsim::ref {

/// It is given A and B in slabs of k: first every row of B's, and then of A's. A function that returns false
/// has met values that are not such, and the product must then be made in another way.
class IntegerProduct {
 public:
  static constexpr Index kDeepestSlab = 512;

  /// Whether it is worth trying on values of the type.
  static bool suits(const Element& type) { return type.bits <= 16; }

  /// `are_bytes` says that all values are integers of 8 bits with a sign. `precision` is the most fraction
  /// bits of any.
  IntegerProduct(Index rows, Index columns, bool are_bytes, int precision);

  /// For each k, the largest magnitudes that some rows of A, and some columns of B, have.
  void start_slab(const Eigen::ArrayXd& largest_of_a, const Eigen::ArrayXd& largest_of_b);
  bool set_row_of_b(Index l, const double* values);
  bool set_row_of_a(Index row, const double* values);
  /// `sums` lie row after row.
  bool add_slab_to(double* sums) const;

  /// Whether the sums of all slabs, times a random vector, give just what Eigen makes of A, B and that
  /// vector.
  bool agrees_with_eigen(const double* sums) const;

 private:
  template <class Factor>
  bool pack_row_of_b(Index l, const double* values);
  template <class Factor>
  bool pack_row_of_a(Index row, const double* values);
  template <class Factor>
  void multiply(double* sums) const;

  Index rows_;
  Index columns_;
  bool uses_bytes_;
  int sampled_bits_;  // of the integers that the largest sampled values become

  // Of the slab. Each word holds two or four consecutive k.
  Index depth_ = 0;
  Index words_ = 0;
  double unit_ = 1;  // of the integers' products
  Eigen::ArrayXd scales_of_a_;
  Eigen::ArrayXd scales_of_b_;
  Eigen::ArrayXi largest_of_a_;
  Eigen::ArrayXi largest_of_b_;
  Eigen::ArrayXi a_;       // row after row
  Eigen::ArrayXi b_;       // in strips of a tile's width, each row after row
  Eigen::ArrayXi excess_;  // by row, what giving B's bytes no sign adds to its sums

  Eigen::VectorXd probe_;
  Eigen::VectorXd b_times_probe_;
  Eigen::VectorXd ab_times_probe_;
};

}  // namespace gfxsim::ref
