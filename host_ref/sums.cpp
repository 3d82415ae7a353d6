#include "host_ref/sums.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace gfxsim::ref {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Operands are made this many k at a time, so that memory does not grow with k.
constexpr Index kDepthAtOnce = 256;
/// This many rows of A and columns of B show how the size of each varies along k.
constexpr Index kSampledLines = 8;

void read_panel(const Operand& operand, const Coordinates& corner, int part, Matrix& panel) {
  for (Index row = 0; row < panel.rows(); ++row)
    operand.read({{corner[kBatch], corner[kRow] + row, corner[kColumn]}, kColumn, panel.cols()}, part,
                 &panel(row, 0));
}

/// The least normal value in place of each denormal element, and zeros for the others.
Matrix denormals_of(const Operand& operand, const Coordinates& corner, int part, const Matrix& like) {
  const Element& type = *operand.tensor->type;
  const double least = type.is_integer() ? 0 : std::ldexp(1.0, 1 - type.bias);
  Tensor tensor = *operand.tensor;
  tensor.values = [&](const Line& line, int which, double* out) {
    operand.tensor->values(line, which, out);
    for (double& value : std::span(out, line.length))
      value = value != 0 && std::fabs(value) < least ? least : 0;
  };
  Matrix panel(like.rows(), like.cols());
  read_panel({&tensor, operand.scales, operand.positions}, corner, part, panel);
  return panel.cwiseAbs();
}

class Multiplication {
 public:
  Multiplication(const Gemm& gemm, const Region& region, Sums& sums)
      : gemm_(gemm), region_(region), sums_(sums), parts_(gemm.d->type->parts) {}

  void add_slab(Index first, Index depth) {
    a_corner_ = {region_.batch, region_.row, first};
    b_corner_ = {region_.batch, first, region_.column};
    for (int part = 0; part < parts_; ++part) {
      a_[part].resize(region_.rows, depth);
      b_[part].resize(depth, region_.columns);
      read_panel(gemm_.a, a_corner_, part, a_[part]);
      read_panel(gemm_.b, b_corner_, part, b_[part]);
    }
    for (int left = 0; left < parts_; ++left) {
      for (int right = 0; right < parts_; ++right)
        add_product(sums_.parts[left ^ right], left + right == 2 ? -1 : 1, a_[left], b_[right]);
    }
    const std::vector<double> weights = balance(first, depth);
    for (int part = 0; part < parts_; ++part) measure_lines(a_[part], b_[part], weights);
    if (!gemm_.random_signs) measure_elements();
  }

 private:
  void add_product(std::vector<double>& sum, double sign, const Matrix& left, const Matrix& right) const {
    sum.resize(region_.rows * region_.columns);
    Eigen::Map<Matrix>(sum.data(), region_.rows, region_.columns).noalias() += sign * (left * right);
  }

  /// For each k, what A's squares are multiplied by and B's divided by to be of one size. Any weights give a
  /// true bound. These give a close one, and do not depend on the region.
  std::vector<double> balance(Index first, Index depth) const {
    const auto squares = [&](const Operand& operand, Axis along, Index lines) {
      std::vector<double> sum(depth);
      std::vector<double> values(depth);
      for (Index line = 0; line < std::min(lines, kSampledLines); ++line) {
        Coordinates start = {region_.batch, line, line};
        start[along] = first;
        operand.read({start, along, depth}, 0, values.data());
        for (Index index = 0; index < depth; ++index) sum[index] += values[index] * values[index];
      }
      return sum;
    };
    const auto sizes = gemm_.sizes_of(region_.batch);
    std::vector<double> weights = squares(gemm_.b, kRow, sizes[1]);
    const std::vector<double> of_a = squares(gemm_.a, kColumn, sizes[0]);
    for (Index index = 0; index < depth; ++index)
      weights[index] = weights[index] > 0 && of_a[index] > 0 ? std::sqrt(weights[index] / of_a[index]) : 1;
    return weights;
  }

  /// By the Cauchy-Schwarz inequality, the fourth powers of a row and a column bound their products' squares.
  void measure_lines(const Matrix& a, const Matrix& b, const std::vector<double>& weights) {
    for (Index row = 0; row < a.rows(); ++row) {
      const double* values = &a(row, 0);
      double powers = 0;
      Index terms = 0;
#pragma omp simd reduction(+ : powers, terms)
      for (Index index = 0; index < a.cols(); ++index) {
        const double square = values[index] * values[index] * weights[index];
        powers += square * square;
        terms += values[index] != 0 ? 1 : 0;
      }
      sums_.row_norms[row] += powers;
      sums_.row_terms[row] += terms;
    }
    double* powers = sums_.column_norms.data();
    Index* terms = sums_.column_terms.data();
    for (Index row = 0; row < b.rows(); ++row) {
      const double* values = &b(row, 0);
      const double weight = 1 / weights[row];
#pragma omp simd
      for (Index index = 0; index < region_.columns; ++index) {
        const double square = values[index] * values[index] * weight;
        powers[index] += square * square;
        terms[index] += values[index] != 0 ? 1 : 0;
      }
    }
  }

  void measure_elements() {
    Matrix a = a_[0].cwiseAbs();
    Matrix b = b_[0].cwiseAbs();
    if (parts_ == 2) {
      a += a_[1].cwiseAbs();
      b += b_[1].cwiseAbs();
    }
    // Matrix cores align a denormal factor as if it were the least normal value.
    if (gemm_.matrix_cores) {
      const Matrix a_denormals = denormals_of(gemm_.a, a_corner_, 0, a);
      const Matrix b_denormals = denormals_of(gemm_.b, b_corner_, 0, b);
      if (gemm_.matrix_cores->flushes_denormal_factors && gemm_.a.tensor->type->bits == 16) {
        add_product(sums_.flushed, 1, a_denormals, b);
        add_product(sums_.flushed, 1, a, b_denormals);
      }
      a += a_denormals;
      b += b_denormals;
    }
    add_product(sums_.norms, 1, a.cwiseAbs2(), b.cwiseAbs2());
  }

  const Gemm& gemm_;
  const Region& region_;
  Sums& sums_;
  int parts_;
  Coordinates a_corner_{};
  Coordinates b_corner_{};
  std::array<Matrix, 2> a_;
  std::array<Matrix, 2> b_;
};

}  // namespace

Sums::Sums(const Gemm& gemm, const Region& region)
    : row_terms(region.rows),
      column_terms(region.columns),
      row_norms(region.rows),
      column_norms(region.columns) {
  for (int part = 0; part < gemm.d->type->parts; ++part) parts[part].resize(region.rows * region.columns);
  Multiplication multiplication(gemm, region, *this);
  // With alpha 0, A and B are not read, as in BLAS.
  const Index k = gemm.alpha == 0.0 ? 0 : gemm.sizes_of(region.batch)[2];
  for (Index first = 0; first < k; first += kDepthAtOnce)
    multiplication.add_slab(first, std::min(kDepthAtOnce, k - first));
  for (double& norm : norms) norm = std::sqrt(norm);
  for (std::vector<double>* lines : {&row_norms, &column_norms}) {
    for (double& norm : *lines) norm = std::sqrt(std::sqrt(norm));
  }
}

}  // namespace gfxsim::ref
