#include "host_ref/sums.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "host_ref/integer_product.h"

namespace gfxsim::ref {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Operands are made this many k at a time, so that memory does not grow with k.
constexpr Index kDepthAtOnce = IntegerProduct::kDeepestSlab;
/// This many rows of A and columns of B show how the size of each varies along k.
constexpr Index kSampledLines = 8;
/// Eigen takes no time over a region with a shorter side, or with fewer products in each sum.
constexpr Index kLeastForIntegers = 96;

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

/// The first rows of A and columns of B, in a slab of k. They do not depend on the region.
struct Samples {
  Samples(const Gemm& gemm, Index batch, Index first, Index depth) {
    const auto read = [&](const Operand& operand, Axis along, Index count) {
      Matrix lines(std::min(count, kSampledLines), depth);
      for (Index line = 0; line < lines.rows(); ++line) {
        Coordinates start = {batch, line, line};
        start[along] = first;
        operand.read({start, along, depth}, 0, &lines(line, 0));
      }
      return lines;
    };
    a = read(gemm.a, kColumn, gemm.sizes_of(batch)[0]);
    b = read(gemm.b, kRow, gemm.sizes_of(batch)[1]);
    weights.resize(depth);
    for (Index l = 0; l < depth; ++l) {
      const double of_a = a.col(l).squaredNorm();
      const double of_b = b.col(l).squaredNorm();
      weights[l] = of_a > 0 && of_b > 0 ? std::sqrt(of_b / of_a) : 1;
    }
  }

  Matrix a;
  Matrix b;
  /// For each k, what A's squares are multiplied by and B's divided by to be of one size. Any weights give a
  /// true bound, and these a close one.
  std::vector<double> weights;
};

// By the Cauchy-Schwarz inequality, the fourth powers of a row and a column bound their products' squares.

void measure_row_of_a(Sums& sums, Index row, const double* values, std::span<const double> weights) {
  double powers = 0;
  Index terms = 0;
#pragma omp simd reduction(+ : powers, terms)
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const double square = values[index] * values[index] * weights[index];
    powers += square * square;
    terms += values[index] != 0 ? 1 : 0;
  }
  sums.row_norms[row] += powers;
  sums.row_terms[row] += terms;
}

void measure_row_of_b(Sums& sums, const double* values, double weight) {
  double* powers = sums.column_norms.data();
  Index* terms = sums.column_terms.data();
  const std::size_t columns = sums.column_norms.size();
  const double factor = 1 / weight;
#pragma omp simd
  for (std::size_t index = 0; index < columns; ++index) {
    const double square = values[index] * values[index] * factor;
    powers[index] += square * square;
    terms[index] += values[index] != 0 ? 1 : 0;
  }
}

Eigen::ArrayXd largest_by_k(const Matrix& lines, const Element& type) {
  Eigen::ArrayXd largest = lines.cwiseAbs().colwise().maxCoeff();
  // A few lines of a tiny type show little of its range, which is the same for every k.
  if (type.bits < 8) largest.setConstant(largest.maxCoeff());
  return largest;
}

/// Returns false, and leaves `sums` spoiled, unless the data allows an `IntegerProduct` and Eigen agrees.
bool multiply_as_integers(const Gemm& gemm, const Region& region, Index k, Sums& sums) {
  const Element& a = *gemm.a.tensor->type;
  const Element& b = *gemm.b.tensor->type;
  const auto is_byte = [](const Operand& operand) {
    const Element& type = *operand.tensor->type;
    return type.is_integer() && type.largest() < 128 && !operand.scales;
  };
  IntegerProduct product(region.rows, region.columns, is_byte(gemm.a) && is_byte(gemm.b),
                         std::max(a.precision(), b.precision()));
  Eigen::VectorXd line(std::max(region.columns, kDepthAtOnce));
  for (Index first = 0; first < k; first += kDepthAtOnce) {
    const Index depth = std::min(kDepthAtOnce, k - first);
    const Samples samples(gemm, region.batch, first, depth);
    product.start_slab(largest_by_k(samples.a, a), largest_by_k(samples.b, b));
    for (Index l = 0; l < depth; ++l) {
      gemm.b.read({{region.batch, first + l, region.column}, kColumn, region.columns}, 0, line.data());
      if (!product.set_row_of_b(l, line.data())) return false;
      measure_row_of_b(sums, line.data(), samples.weights[l]);
    }
    for (Index row = 0; row < region.rows; ++row) {
      gemm.a.read({{region.batch, region.row + row, first}, kColumn, depth}, 0, line.data());
      if (!product.set_row_of_a(row, line.data())) return false;
      measure_row_of_a(sums, row, line.data(), samples.weights);
    }
    if (!product.add_slab_to(sums.parts[0].data())) return false;
  }
  return product.agrees_with_eigen(sums.parts[0].data());
}

class Multiplication {
 public:
  Multiplication(const Gemm& gemm, const Region& region, Sums& sums)
      : gemm_(gemm), region_(region), sums_(sums), parts_(gemm.d->type->parts) {}

  void add_slab(Index first, Index depth) {
    a_corner_ = {region_.batch, region_.row, first};
    b_corner_ = {region_.batch, first, region_.column};
    const Samples samples(gemm_, region_.batch, first, depth);
    for (int part = 0; part < parts_; ++part) {
      a_[part].resize(region_.rows, depth);
      b_[part].resize(depth, region_.columns);
      read_panel(gemm_.a, a_corner_, part, a_[part]);
      read_panel(gemm_.b, b_corner_, part, b_[part]);
      for (Index row = 0; row < region_.rows; ++row)
        measure_row_of_a(sums_, row, &a_[part](row, 0), samples.weights);
      for (Index l = 0; l < depth; ++l) measure_row_of_b(sums_, &b_[part](l, 0), samples.weights[l]);
    }
    for (int left = 0; left < parts_; ++left) {
      for (int right = 0; right < parts_; ++right)
        add_product(sums_.parts[left ^ right], left + right == 2 ? -1 : 1, a_[left], b_[right]);
    }
    if (!gemm_.random_signs) measure_elements();
  }

 private:
  void add_product(std::vector<double>& sum, double sign, const Matrix& left, const Matrix& right) const {
    sum.resize(region_.rows * region_.columns);
    Eigen::Map<Matrix>(sum.data(), region_.rows, region_.columns).noalias() += sign * (left * right);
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

Sums::Sums(const Gemm& gemm, const Region& region, Method method) {
  const auto clear = [&] {
    row_terms.assign(region.rows, 0);
    column_terms.assign(region.columns, 0);
    row_norms.assign(region.rows, 0);
    column_norms.assign(region.columns, 0);
    for (int part = 0; part < gemm.d->type->parts; ++part)
      parts[part].assign(region.rows * region.columns, 0);
  };
  clear();
  // With alpha 0, A and B are not read, as in BLAS.
  const Index k = gemm.alpha == 0.0 ? 0 : gemm.sizes_of(region.batch)[2];
  if (method == Method::integers && gemm.random_signs && !gemm.d->type->is_complex() &&
      IntegerProduct::suits(*gemm.a.tensor->type) && IntegerProduct::suits(*gemm.b.tensor->type) &&
      std::min({region.rows, region.columns, k}) >= kLeastForIntegers) {
    if (multiply_as_integers(gemm, region, k, *this)) {
      made_by = Method::integers;
    } else {
      clear();
    }
  }
  Multiplication multiplication(gemm, region, *this);
  for (Index first = 0; first < k && made_by == Method::eigen; first += kDepthAtOnce)
    multiplication.add_slab(first, std::min(kDepthAtOnce, k - first));
  for (double& norm : norms) norm = std::sqrt(norm);
  for (std::vector<double>* lines : {&row_norms, &column_norms}) {
    for (double& norm : *lines) norm = std::sqrt(std::sqrt(norm));
  }
}

}  // namespace gfxsim::ref
