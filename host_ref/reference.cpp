#include "host_ref/reference.h"

#include <algorithm>
#include <cmath>

namespace gfxsim::ref {

Reference::Reference(const Gemm& gemm, const Region& region)
    : gemm_(gemm), region_(region), arithmetic_(*gemm.compute), sums_(gemm, region) {}

const SumError& Reference::error_of(Index terms) const {
  const auto [found, is_new] = errors_.try_emplace(terms);
  if (is_new) {
    const Index parts = gemm_.d->type->parts;
    // Adding zero is exact, but not on every matrix core.
    const Index all = gemm_.alpha == 0.0 ? 0 : gemm_.sizes_of(region_.batch)[2] * parts;
    found->second = sum_error(gemm_, gemm_.matrix_cores ? all : std::min(terms * parts, all));
  }
  return found->second;
}

template <class SumOf>
void Reference::expect(Index row, int part, SumOf sum_of, Bounded* out) const {
  const std::complex<double> alpha = gemm_.alpha;
  const Index first = row * region_.columns;
  const double* exact = &sums_.parts[part][first];
  // Columns with as many terms lie in long runs.
  const auto terms_at = [of_row = sums_.row_terms[row], of_columns = sums_.column_terms.data()](
                            Index column) { return std::min(of_row, of_columns[column]); };
  for (Index start = 0, end = 0; start < region_.columns; start = end) {
    const Index terms = terms_at(start);
    while (end < region_.columns && terms_at(end) == terms) ++end;
    const SumError error = error_of(terms);
    const auto expect_run = [&](auto norm_at) {
#pragma omp simd
      for (Index column = start; column < end; ++column)
        out[column] = error.of(alpha.real() * sum_of(part, first + column), norm_at(column));
    };
    if (terms == 1 && !gemm_.d->type->is_complex() && gemm_.random_signs) {
      expect_run([=](Index column) { return std::fabs(exact[column]); });
    } else {
      expect_run([line = sums_.norms_of(row)](Index column) { return line.factor * line.norms[column]; });
    }
  }
  for (Index column = 0; column < region_.columns && alpha.imag() != 0; ++column)
    out[column].value += (part == 0 ? -1 : 1) * alpha.imag() * sum_of(1 - part, first + column);
  for (Index column = 0; column < region_.columns && !gemm_.random_signs; ++column) {
    Error& error = out[column].error;
    // Products of one sign make the partial sums as large as the whole.
    error.typical += error_of(terms_at(column)).per_norm.typical * std::fabs(exact[column]);
    if (!sums_.flushed.empty()) error = error + Error::of(std::abs(alpha) * sums_.flushed[first + column]);
  }
  const Line line{{region_.batch, region_.row + row, region_.column}, kColumn, region_.columns};
  const std::vector<Bounded> alpha_ab(out, out + (gemm_.epilogue ? line.length : 0));
  if (gemm_.beta != 0.0) add_c(line, part, out);
  if (gemm_.epilogue) apply_epilogue(line, alpha_ab.data(), out);
  // Instructions make a narrow result of an f64 by way of f32.
  if (gemm_.compute->bits == 64 && gemm_.d->type->bits < 32) {
    for (Bounded& each : std::span(out, region_.columns))
      each.error = each.error + Error::of(0x1p-24 * std::fabs(each.value));
  }
}

void Reference::expect_row(Index row, int part, Bounded* out) const {
  const std::array sums = {sums_.parts[0].data(), sums_.parts[1].data()};
  expect(row, part, [sums](int which, Index index) { return sums[which][index]; }, out);
}

void Reference::expect_row_with(std::complex<double> sum, Index row, int part, Bounded* out) const {
  expect(row, part, [&](int which, Index /*index*/) { return which == 0 ? sum.real() : sum.imag(); }, out);
}

void Reference::add_c(const Line& line, int part, Bounded* out) const {
  const std::complex<double> beta = gemm_.beta;
  const bool exact = stays_integer(gemm_);
  std::vector<double> c(line.length);
  for (int source = 0; source < gemm_.d->type->parts; ++source) {
    const double factor = source == part ? beta.real() : part == 0 ? -beta.imag() : beta.imag();
    gemm_.c->values(line, source, c.data());
    for (Index column = 0; column < line.length; ++column) {
      Bounded& sum = out[column];
      sum = exact ? Bounded{sum.value + factor * c[column]}
                  : arithmetic_.add(sum, arithmetic_.multiply({factor}, {c[column]}));
    }
  }
}

void Reference::apply_epilogue(const Line& line, const Bounded* alpha_ab, Bounded* out) const {
  const Epilogue& epilogue = *gemm_.epilogue;
  std::vector<std::vector<double>> rows;
  for (const Tensor* tensor : epilogue.inputs) {
    Line own = line;
    for (const Axis axis : {kBatch, kRow, kColumn}) {
      if (tensor->shape()[axis] == 1) own.start[axis] = 0;
    }
    if (tensor->shape()[kColumn] == 1) own.length = 1;
    tensor->values(own, 0, rows.emplace_back(own.length).data());
  }
  std::vector<Bounded> beta_c(line.length);
  if (gemm_.beta != 0.0) add_c(line, 0, beta_c.data());
  std::vector<double> inputs(rows.size());
  for (Index column = 0; column < line.length; ++column) {
    for (std::size_t index = 0; index < rows.size(); ++index)
      inputs[index] = rows[index][rows[index].size() == 1 ? 0 : column];
    out[column] = epilogue.apply({alpha_ab[column], beta_c[column], out[column]}, inputs);
  }
}

}  // namespace gfxsim::ref
