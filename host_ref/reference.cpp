#include "host_ref/reference.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace gfxsim::ref {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Operands are made this many k at a time, so that memory does not grow with k.
constexpr Index kDepthAtOnce = 256;

void read_panel(const Operand& operand, const Coordinates& corner, int part, Matrix& panel) {
  for (Index row = 0; row < panel.rows(); ++row)
    operand.read({{corner[kBatch], corner[kRow] + row, corner[kColumn]}, kColumn, panel.cols()}, part,
                 &panel(row, 0));
}

bool is_integer(std::complex<double> value) {
  return value.real() == std::trunc(value.real()) && value.imag() == std::trunc(value.imag());
}

/// Whether the kernel's integer sums are all that there is, so that they wrap and never round.
bool stays_integer(const Gemm& gemm) {
  return gemm.compute->is_integer() && !gemm.a.scales && !gemm.b.scales;
}

/// An operand's denormal elements, each as the least normal value, and zeros for the others.
class Denormals {
 public:
  explicit Denormals(const Operand& operand) : tensor_(*operand.tensor), operand_(operand) {
    const Element& type = *tensor_.type;
    const double least = type.is_integer() ? 0 : std::ldexp(1.0, 1 - type.bias);
    tensor_.values = [least, &values = operand.tensor->values](const Line& line, int part, double* out) {
      values(line, part, out);
      for (double& value : std::span(out, line.length))
        value = value != 0 && std::fabs(value) < least ? least : 0;
    };
    operand_.tensor = &tensor_;
  }
  Denormals(const Denormals&) = delete;
  Denormals& operator=(const Denormals&) = delete;

  const Operand& operand() const { return operand_; }

 private:
  Tensor tensor_;
  Operand operand_;
};

}  // namespace

double accumulation_error(const Gemm& gemm, Index k) {
  if (stays_integer(gemm)) return 0;
  const double unit = BoundedArithmetic(*gemm.compute).unit();
  // Besides the additions, there are the product itself and up to three multiplications by scales.
  const auto roundings = static_cast<double>(k * gemm.a.tensor->type->parts + 4);
  double growth = roundings * std::log1p(unit);
  if (gemm.partials != nullptr)
    growth += 2 * static_cast<double>(gemm.splits) * std::log1p(BoundedArithmetic(*gemm.partials).unit());
  for (const Operand* operand : {&gemm.a, &gemm.b}) {
    const Element& type = *operand->tensor->type;
    if (type.unused_bits != 0) growth += std::ldexp(1.0, -type.precision());
  }
  const Element& factor = *gemm.a.tensor->type;
  if (gemm.matrix_cores && gemm.matrix_cores->narrow_product_bits != 0 && !factor.is_integer() &&
      factor.bits <= 8)
    growth += std::ldexp(7.0, -gemm.matrix_cores->narrow_product_bits);
  return std::expm1(growth);
}

Reference::Reference(const Gemm& gemm, const Region& region)
    : gemm_(gemm),
      region_(region),
      k_(gemm.sizes_of(region.batch)[2]),
      arithmetic_(*gemm.compute),
      row_norms_(region.rows),
      column_norms_(region.columns),
      row_denormals_(region.rows),
      column_denormals_(region.columns) {
  multiply();
}

void Reference::multiply() {
  const int parts = gemm_.d->type->parts;
  for (int part = 0; part < parts; ++part) product_[part].resize(region_.rows * region_.columns);
  Eigen::Map<Eigen::VectorXd> row_norms(row_norms_.data(), region_.rows);
  Eigen::Map<Eigen::RowVectorXd> column_norms(column_norms_.data(), region_.columns);
  std::array<Matrix, 2> a;
  std::array<Matrix, 2> b;
  // With alpha 0, A and B are not read, as in BLAS.
  for (Index first = 0; first < k_ && gemm_.alpha != 0.0; first += kDepthAtOnce) {
    const Index depth = std::min(kDepthAtOnce, k_ - first);
    for (int part = 0; part < parts; ++part) {
      a[part].resize(region_.rows, depth);
      b[part].resize(depth, region_.columns);
      read_panel(gemm_.a, {region_.batch, region_.row, first}, part, a[part]);
      read_panel(gemm_.b, {region_.batch, first, region_.column}, part, b[part]);
      row_norms += a[part].rowwise().squaredNorm();
      for (Index row = 0; row < depth; ++row) column_norms += b[part].row(row).cwiseAbs2();
      if (gemm_.matrix_cores) measure_denormals(first, depth, part);
    }
    for (int left = 0; left < parts; ++left) {
      for (int right = 0; right < parts; ++right) {
        Eigen::Map<Matrix> sum(product_[left ^ right].data(), region_.rows, region_.columns);
        sum.noalias() += (left + right == 2 ? -1.0 : 1.0) * (a[left] * b[right]);
      }
    }
  }
  for (std::vector<double>* norms : {&row_norms_, &column_norms_, &row_denormals_, &column_denormals_}) {
    for (double& norm : *norms) norm = std::sqrt(norm);
  }
}

void Reference::measure_denormals(Index first, Index depth, int part) {
  Matrix panel(region_.rows, depth);
  read_panel(Denormals(gemm_.a).operand(), {region_.batch, region_.row, first}, part, panel);
  Eigen::Map<Eigen::VectorXd>(row_denormals_.data(), region_.rows) += panel.rowwise().squaredNorm();
  panel.resize(depth, region_.columns);
  read_panel(Denormals(gemm_.b).operand(), {region_.batch, first, region_.column}, part, panel);
  Eigen::Map<Eigen::RowVectorXd>(column_denormals_.data(), region_.columns) += panel.colwise().squaredNorm();
}

void Reference::bound_sums(Index row, double scaling_share, Bounded* out) const {
  const bool exact = gemm_.exact_sums && !gemm_.has_inexact_integer_sums();
  const double share = exact ? 0 : accumulation_error(gemm_, k_);
  // Inexact sums of integers stray by a few last places of f32, so one wrong product can still be made to
  // show. A bf16 sum is cut at each step, and strays further.
  const double most = gemm_.exact_sums && gemm_.compute->precision() >= 10 ? 0.25 : HUGE_VAL;
  const bool flushes =
      gemm_.matrix_cores && gemm_.matrix_cores->flushes_denormal_factors && gemm_.a.tensor->type->bits == 16;
  // Sums too small for the compute type's normal numbers may flush to zero.
  const double underflow = share + scaling_share == 0 || gemm_.compute->is_integer()
                               ? 0
                               : static_cast<double>(k_) * std::ldexp(1.0, 1 - gemm_.compute->bias);
  const double row_norm = row_norms_[row] + row_denormals_[row];
  for (Index column = 0; column < region_.columns; ++column) {
    const double column_norm = column_norms_[column] + column_denormals_[column];
    const double lost =
        flushes ? row_denormals_[row] * column_norm + row_norm * column_denormals_[column] : 0;
    const double size = row_norm * column_norm;
    out[column].error = std::min(share * size, most) + scaling_share * size + lost + underflow;
  }
}

void Reference::expect_row(Index row, int part, Bounded* out) const {
  const std::complex<double> alpha = gemm_.alpha;
  // Where sums are exact, only a multiplication by alpha can round, and it may be applied to each partial
  // sum.
  const double partial_unit = gemm_.partials == nullptr ? 0 : BoundedArithmetic(*gemm_.partials).unit();
  const double scaling_error =
      stays_integer(gemm_) && is_integer(alpha)
          ? 0
          : 4 * arithmetic_.unit() + 2 * static_cast<double>(gemm_.splits) * partial_unit;
  const bool scales_exactly = alpha == 1.0 || (gemm_.exact_sums && is_integer(alpha));
  bound_sums(row, scales_exactly ? 0 : scaling_error, out);
  const double size_of_alpha = std::fabs(alpha.real()) + std::fabs(alpha.imag());
  const double* own = &product_[part][row * region_.columns];
  for (Index column = 0; column < region_.columns; ++column)
    out[column] = {alpha.real() * own[column], size_of_alpha * out[column].error};
  if (alpha.imag() != 0) {
    const double* other = &product_[1 - part][row * region_.columns];
    for (Index column = 0; column < region_.columns; ++column)
      out[column].value += (part == 0 ? -1 : 1) * alpha.imag() * other[column];
  }
  const Line line{{region_.batch, region_.row + row, region_.column}, kColumn, region_.columns};
  if (gemm_.beta != 0.0) add_c(line, part, out);
  if (gemm_.epilogue) apply_epilogue(line, out);
}

void Reference::add_c(const Line& line, int part, Bounded* out) const {
  const std::complex<double> beta = gemm_.beta;
  const bool exact =
      stays_integer(gemm_) && is_integer(gemm_.alpha) && is_integer(beta) && gemm_.d->type->is_integer();
  // Split-K adds every partial sum to beta * C, and each addition rounds it again.
  const bool rounds_again =
      gemm_.partials != nullptr &&
      !(gemm_.exact_sums && !gemm_.has_inexact_integer_sums() && is_integer(beta) && is_integer(gemm_.alpha));
  const double share =
      rounds_again ? static_cast<double>(gemm_.splits + 1) * BoundedArithmetic(*gemm_.partials).unit() : 0;
  std::vector<double> c(line.length);
  for (int source = 0; source < gemm_.d->type->parts; ++source) {
    const double factor = source == part ? beta.real() : part == 0 ? -beta.imag() : beta.imag();
    gemm_.c->values(line, source, c.data());
    for (Index column = 0; column < line.length; ++column) {
      Bounded& sum = out[column];
      // The terms of a complex sum may be added in another order.
      const double carried =
          (share + (sum.error == 0 ? 0 : 4 * arithmetic_.unit())) * std::fabs(factor * c[column]);
      sum = exact ? Bounded{sum.value + factor * c[column]}
                  : arithmetic_.add({sum.value, sum.error + carried},
                                    arithmetic_.multiply({factor}, {c[column]}));
    }
  }
}

void Reference::apply_epilogue(const Line& line, Bounded* out) const {
  const Epilogue& epilogue = *gemm_.epilogue;
  std::vector<double> inputs(epilogue.inputs.size());
  Coordinates position = line.start;
  for (Index column = 0; column < line.length; ++column, ++position[kColumn]) {
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      const Tensor& tensor = *epilogue.inputs[index];
      Coordinates at = position;
      for (const Axis axis : {kBatch, kRow, kColumn}) at[axis] = tensor.shape()[axis] == 1 ? 0 : at[axis];
      inputs[index] = value_at(tensor.values, at);
    }
    out[column] = epilogue.apply(out[column], inputs);
  }
}

}  // namespace gfxsim::ref
