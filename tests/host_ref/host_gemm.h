// A GEMM whose "kernel" is a plain loop on the host, in which a fault can be planted.
#pragma once

#include <cstring>
#include <list>

#include "host_ref/conversion.h"
#include "host_ref/inputs.h"
#include "host_ref/validate.h"

namespace gfxsim::test {

using ref::Index;

struct HostProblem {
  Index m = 1;
  Index n = 1;
  Index k = 1;
  std::string input = "f16";
  std::string output = "f32";
  std::string compute = "f32";
  std::string partials;
  /// The type of a scale for every 32 of k, if there are any.
  std::string scale;
  double alpha = 1;
  double beta = 0;
  ref::Rounding rounding = ref::Rounding::nearest;
  bool saturates = false;
  std::uint64_t seed = 5;
};

/// What the kernel does. Whatever is left empty is as the problem declares.
struct HostKernel {
  std::string inputs;
  std::string sums;
  std::string partials;
  /// Products are added in exact blocks of this many, as a matrix instruction might.
  Index block = 1;
  Index splits = 1;
  Index dropped_k = -1;
  /// The only element that drops it, counted by rows.
  std::optional<Index> dropping_element;
  std::optional<ref::Rounding> rounding;
  std::optional<bool> saturates;
  bool stores_zeros = false;
};

class HostGemm {
 public:
  HostGemm(const HostProblem& problem, ref::DataKind kind) {
    const auto [m, n, k] = std::array{problem.m, problem.n, problem.k};
    gemm_ = {m, n, k, 1, problem.alpha, problem.beta};
    gemm_.a.tensor = add("a", problem.input, m, k);
    gemm_.b.tensor = add("b", problem.input, k, n);
    if (!problem.scale.empty()) {
      gemm_.a.scales = {add("scale_a", problem.scale, m, (k + 31) / 32), 1, 32};
      gemm_.b.scales = {add("scale_b", problem.scale, (k + 31) / 32, n), 32, 1};
    }
    gemm_.c = add("c", problem.output, m, n);
    gemm_.d = add("d", problem.output, m, n, 3);
    gemm_.d->signalling_padding = true;
    gemm_.compute = &ref::element(problem.compute);
    if (!problem.partials.empty()) {
      gemm_.partials = &ref::element(problem.partials);
      gemm_.splits = 4;
    }
    gemm_.rounding = problem.rounding;
    gemm_.saturates = problem.saturates;
    ref::generate_inputs(gemm_, kind, problem.seed);
    memory_.resize(gemm_.d->bytes());
    gemm_.d->write(0, memory_);
  }

  void compute(const HostKernel& kernel = {}) {
    std::vector<std::vector<double>> rows;
    rows.reserve(gemm_.m);
    for (Index i = 0; i < gemm_.m; ++i)
      rows.push_back(read(gemm_.a, {{0, i, 0}, ref::kColumn, gemm_.k}, kernel));
    const ref::Conversion conversion{gemm_.d->type, kernel.rounding.value_or(gemm_.rounding),
                                     kernel.saturates.value_or(gemm_.saturates)};
    const auto round = [&](double value) { return gemm_.compute->round(value); };
    for (Index j = 0; j < gemm_.n; ++j) {
      const std::vector<double> column = read(gemm_.b, {{0, 0, j}, ref::kRow, gemm_.k}, kernel);
      for (Index i = 0; i < gemm_.m; ++i) {
        const bool drops = kernel.dropping_element.value_or(i * gemm_.n + j) == i * gemm_.n + j;
        double value = gemm_.alpha.real() * dot(rows[i], column, kernel, drops ? kernel.dropped_k : -1);
        if (gemm_.beta != 0.0)
          value = round(value) + round(gemm_.beta.real() * ref::value_at(gemm_.c->values, {0, i, j}));
        if (!kernel.rounding || gemm_.d->type != gemm_.compute) value = round(value);
        const ref::Code code = gemm_.d->type->encode(kernel.stores_zeros ? 0 : conversion.apply(value));
        std::memcpy(at(i, j), &code, gemm_.d->type->bits / 8);
      }
    }
  }

  std::byte* at(Index row, Index column) {
    return memory_.data() + (row * (gemm_.n + 3) + column) * gemm_.d->type->bits / 8;
  }
  void restore(Index row, Index column) {
    gemm_.d->write(at(row, column) - memory_.data(),
                   {at(row, column), static_cast<std::size_t>(gemm_.d->type->bits / 8)});
  }
  ref::Verdict validate() const {
    return ref::validate(gemm_, {{.data = memory_.data(), .touched = {{0, memory_.size()}}}},
                         ref::whole_output(gemm_));
  }
  const ref::Gemm& gemm() const { return gemm_; }

 private:
  ref::Tensor* add(const char* name, const std::string& type, Index rows, Index columns, Index padding = 0) {
    return &tensors_.emplace_back(ref::Tensor{
        name, &ref::element(type), ref::Layout::strided({1, rows, columns}, true, columns + padding)});
  }

  /// An input is narrowed before it is scaled.
  static std::vector<double> read(const ref::Operand& operand, const ref::Line& line,
                                  const HostKernel& kernel) {
    std::vector<double> values(line.length);
    operand.read(line, 0, values.data());
    if (kernel.inputs.empty()) return values;
    std::vector<double> stored(line.length);
    operand.tensor->values(line, 0, stored.data());
    const ref::Conversion narrow{&ref::element(kernel.inputs), ref::Rounding::nearest, true};
    for (Index l = 0; l < line.length; ++l)
      values[l] = stored[l] == 0 ? 0 : values[l] / stored[l] * narrow.apply(stored[l]);
    return values;
  }

  double dot(const std::vector<double>& row, const std::vector<double>& column, const HostKernel& kernel,
             Index dropped) const {
    // A kernel can only truncate a result to the type of its sums if it keeps them in a wider one.
    const bool widens = kernel.rounding && gemm_.d->type == gemm_.compute;
    const ref::Element& sums = !kernel.sums.empty() ? ref::element(kernel.sums)
                               : widens             ? ref::element("f64")
                                                    : *gemm_.compute;
    const ref::Element* partials = kernel.partials.empty() ? gemm_.partials : &ref::element(kernel.partials);
    const Index splits = std::max(kernel.splits, gemm_.splits);
    const Index slice = (gemm_.k + splits - 1) / splits;
    double total = 0;
    for (Index first = 0; first < gemm_.k; first += slice) {
      const Index end = std::min(first + slice, gemm_.k);
      double sum = 0;
      for (Index l = first; l < end;) {
        for (const Index stop = std::min(l + kernel.block, end); l < stop; ++l)
          sum += l == dropped ? 0 : row[l] * column[l];
        sum = sums.round(sum);
      }
      if (partials != nullptr)
        sum = ref::Conversion{partials, kernel.rounding.value_or(gemm_.rounding)}.apply(sum);
      total = (gemm_.partials != nullptr ? *gemm_.partials : sums).round(total + sum);
    }
    return total;
  }

  std::list<ref::Tensor> tensors_;
  ref::Gemm gemm_;
  std::vector<std::byte> memory_;
};

/// As a run judges it: on random data, and on integer data where that is needed.
inline ref::Verdict verdict_on(const HostProblem& problem, const HostKernel& kernel) {
  HostGemm random(problem, ref::DataKind::random);
  random.compute(kernel);
  ref::Verdict verdict = random.validate();
  if (!verdict.passed() || !ref::needs_integer_data(random.gemm())) return verdict;
  HostGemm integer(problem, ref::DataKind::integer);
  integer.compute(kernel);
  ref::Verdict second = integer.validate();
  second.is_telling |= verdict.is_telling;
  return second;
}

}  // namespace gfxsim::test
