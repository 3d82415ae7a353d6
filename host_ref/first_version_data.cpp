// A stored record of a device's run holds only a hash of its inputs, so these must never change.
#include <algorithm>
#include <cmath>

#include "host_ref/operand_data.h"
#include "host_ref/sum_errors.h"

namespace gfxsim::ref {
namespace {

/// How large the sum of the products' magnitudes may get with every partial sum still exact.
double first_budget(const Gemm& gemm) {
  double limit = gemm.compute->exact_integers();
  if (gemm.partials != nullptr) limit = std::min(limit, gemm.partials->exact_integers());
  // The output may round, but a sum that overflows it would prove nothing. Sums grow as the root of their
  // length.
  const double output = gemm.d->type->largest() / 8;
  if (!gemm.d_scales && !gemm.d->type->is_integer()) limit = std::min(limit, output * output);
  limit -= kLargestAddend * (size_of(gemm.beta) + (gemm.epilogue ? 4 : 0));
  const int scaled = (gemm.a.scales ? 2 : 1) * (gemm.b.scales ? 2 : 1);
  return std::max(limit / std::max(size_of(gemm.alpha), 1.0) / scaled / gemm.a.tensor->type->parts, 2.0);
}

/// Where the sums would get too large, each row of A and column of B keeps a different share of k, so that
/// every k still reaches some element of the result.
std::array<Values, 2> first_integers(const Gemm& gemm, std::uint64_t seed) {
  const double budget = first_budget(gemm);
  const auto k = static_cast<double>(gemm.k);
  const int largest = 9 * k <= budget ? 3 : 4 * k <= budget ? 2 : 1;
  const Index period = k <= budget ? 1 : static_cast<Index>(std::ceil(k / (budget - 1)));
  const Index period_a = gemm.a.positions != nullptr ? 1 : std::clamp<Index>(gemm.m, 1, period);
  const Index period_b = (period + period_a - 1) / period_a;
  const Element& type_a = *gemm.a.tensor->type;
  const Element& type_b = *gemm.b.tensor->type;
  if (period == 1)
    return {small_integers(type_a, {seed, "a"}, largest, kEverywhere),
            small_integers(type_b, {seed, "b"}, largest, kEverywhere)};
  return {small_integers(type_a, {seed, "a"}, 1,
                         [=](const Coordinates& at) { return (at[kColumn] + at[kRow]) % period_a == 0; }),
          small_integers(type_b, {seed, "b"}, 1, [=](const Coordinates& at) {
            return (at[kRow] / period_a + at[kColumn]) % period_b == 0;
          })};
}

Values first_scales(const Operand& operand, DataKind kind, std::uint64_t seed) {
  const Tensor& scales = *operand.scales->tensor;
  const Noise noise(seed, scales.name);
  if (kind == DataKind::random) return random_scales(*scales.type, noise, usual_scale(*operand.tensor->type));
  return by_position([noise](const Coordinates& position, int /*part*/) {
    return static_cast<double>(1 + (noise(position, 0) >> 63));
  });
}

}  // namespace

OperandData first_version_data(const Gemm& gemm, DataKind kind, std::uint64_t seed) {
  OperandData data{.values = first_integers(gemm, seed), .positions = sparse_positions(seed, {})};
  for (const std::size_t side : {0, 1}) {
    const Operand& operand = side == 0 ? gemm.a : gemm.b;
    if (kind == DataKind::random) data.values[side] = generate_values(*operand.tensor, kind, seed);
    if (operand.scales) data.scales[side] = first_scales(operand, kind, seed);
  }
  data.exact_sums = kind == DataKind::integer && scalars_denominator(gemm) == 1;
  return data;
}

}  // namespace gfxsim::ref
