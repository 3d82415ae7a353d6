#include "host_ref/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host_ref/reference.h"

namespace gfxsim::ref {
namespace {

/// The largest of C and of further inputs in integer data.
constexpr int kLargestAddend = 3;

constexpr auto kEverywhere = [](const Coordinates& /*position*/) { return true; };

Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }

/// How large the sum of the products' magnitudes may get with every partial sum still exact.
double integer_budget(const Gemm& gemm) {
  double limit = gemm.compute->exact_integers();
  if (gemm.partials != nullptr) limit = std::min(limit, gemm.partials->exact_integers());
  // The output may round, but a sum that overflows it would prove nothing. Sums grow as the root of their
  // length.
  const double output = gemm.d->type->largest() / 8;
  if (!gemm.d_scales && !gemm.d->type->is_integer()) limit = std::min(limit, output * output);
  const auto size = [](std::complex<double> value) {
    return std::fabs(value.real()) + std::fabs(value.imag());
  };
  limit -= kLargestAddend * (size(gemm.beta) + (gemm.epilogue ? 4 : 0));
  const int scaled = (gemm.a.scales ? 2 : 1) * (gemm.b.scales ? 2 : 1);
  return std::max(limit / std::max(size(gemm.alpha), 1.0) / scaled / gemm.a.tensor->type->parts, 2.0);
}

/// Where the sums would get too large, each row of A and column of B keeps a different share of k, so that
/// every k still reaches some element of the result.
std::array<Values, 2> integer_operands(const Gemm& gemm, std::uint64_t seed) {
  const double budget = integer_budget(gemm);
  const auto k = static_cast<double>(gemm.k);
  const int largest = 9 * k <= budget ? 3 : 4 * k <= budget ? 2 : 1;
  const Index period = k <= budget ? 1 : static_cast<Index>(std::ceil(k / (budget - 1)));
  const Index period_a = gemm.a.positions != nullptr ? 1 : std::clamp<Index>(gemm.m, 1, period);
  const Index period_b = divide_up(period, period_a);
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

Values scale_values(const Operand& operand, DataKind kind, std::uint64_t seed) {
  const Tensor& scales = *operand.scales->tensor;
  const Noise noise(seed, scales.name);
  if (kind == DataKind::random)
    return random_scales(*scales.type, noise,
                         std::exp2(-std::floor(std::log2(random_range(*operand.tensor->type)))));
  return by_position([noise](const Coordinates& position, int /*part*/) {
    return static_cast<double>(1 + (noise(position, 0) >> 63));
  });
}

/// Two different positions out of each four, in ascending order.
Values sparse_positions(std::uint64_t seed) {
  return by_position([noise = Noise(seed, "positions")](const Coordinates& at, int /*part*/) {
    constexpr std::array<std::array<double, 2>, 6> kPairs = {
        {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};
    return kPairs[noise({at[kBatch], at[kRow], at[kColumn] / 2}, 0) % kPairs.size()][at[kColumn] % 2];
  });
}

template <class Visit>
void for_each_position(const Coordinates& shape, Visit visit) {
  for (Index batch = 0; batch < shape[kBatch]; ++batch) {
    for (Index row = 0; row < shape[kRow]; ++row) {
      for (Index column = 0; column < shape[kColumn]; ++column) visit(Coordinates{batch, row, column});
    }
  }
}

Values fitting_scales(const Operand& operand, const Scales& scales, const Values& logical,
                      const Coordinates& shape) {
  return by_position([&, shape](const Coordinates& block, int /*part*/) {
    const Index first_row = block[kRow] * scales.block_rows;
    const Index first_column = block[kColumn] * scales.block_columns;
    double largest = 0;
    for_each_position({1, std::min(scales.block_rows, shape[kRow] - first_row),
                       std::min(scales.block_columns, shape[kColumn] - first_column)},
                      [&](const Coordinates& at) {
                        largest = std::max(largest,
                                           std::fabs(value_at(logical, {block[kBatch], first_row + at[kRow],
                                                                        first_column + at[kColumn]})));
                      });
    const double least = scales.tensor->type->spacing(0);
    return largest == 0
               ? 1
               : std::max(std::exp2(std::ceil(std::log2(largest / operand.tensor->type->largest()))), least);
  });
}

/// The positions of the nonzero elements of each four, made up to two with the first zeros.
Values nonzero_positions(const Values& logical, Index columns) {
  return by_position([&logical, columns](const Coordinates& at, int /*part*/) {
    const Index first = at[kColumn] / 2 * 4;
    std::vector<double> kept;
    std::vector<double> zeros;
    for (Index index = 0; index < 4; ++index) {
      const bool is_zero =
          first + index >= columns || value_at(logical, {at[kBatch], at[kRow], first + index}) == 0;
      (is_zero ? zeros : kept).push_back(static_cast<double>(index));
    }
    if (kept.size() > 2)
      throw std::invalid_argument(fmt::format(
          "row {} has more than two nonzero elements in the four from column {}", at[kRow], first));
    kept.insert(kept.end(), zeros.begin(), zeros.begin() + static_cast<std::ptrdiff_t>(2 - kept.size()));
    std::ranges::sort(kept);
    return kept[at[kColumn] % 2];
  });
}

}  // namespace

DataKind default_data(const Gemm& gemm) {
  if (gemm.compute->is_integer() && gemm.d->type->is_integer()) return DataKind::random;
  // In units of the largest product, the mean one is 1/4, and a sum's typical size is sqrt(k) / 3.
  const auto k = static_cast<double>(gemm.k);
  const Element& output = *gemm.d->type;
  const double bound = accumulation_error(gemm, gemm.k) * k / 3 +
                       (output.is_integer() ? 0 : std::ldexp(std::sqrt(k) / 3, -output.precision()));
  return bound <= 0.25 && gemm.partials == nullptr ? DataKind::random : DataKind::integer;
}

Values generate_values(const Tensor& tensor, DataKind kind, std::uint64_t seed) {
  const Noise noise(seed, tensor.name);
  if (kind == DataKind::random || tensor.type->kind == Element::Kind::power_of_two)
    return random_values(*tensor.type, noise);
  return small_integers(*tensor.type, noise, kLargestAddend, kEverywhere);
}

void generate_inputs(Gemm& gemm, DataKind kind, std::uint64_t seed) {
  const bool adds_c = gemm.beta != 0.0;
  gemm.exact_sums = kind == DataKind::integer && !(adds_c && gemm.c->values && gemm.partials != nullptr);
  const std::array<Values, 2> integers = integer_operands(gemm, seed);
  for (Operand* operand : {&gemm.a, &gemm.b}) {
    Tensor& tensor = *operand->tensor;
    if (tensor.values || (operand->scales && operand->scales->tensor->values)) gemm.exact_sums = false;
    if (operand->scales && !operand->scales->tensor->values)
      operand->scales->tensor->values = scale_values(*operand, kind, seed);
    if (operand->positions != nullptr && !operand->positions->values)
      operand->positions->values = sparse_positions(seed);
    if (!tensor.values)
      tensor.values = kind == DataKind::random ? generate_values(tensor, kind, seed)
                                               : integers[operand == &gemm.a ? 0 : 1];
  }
  // With beta 0, C stays NaN: a kernel must not read it.
  if (adds_c && !gemm.c->values) gemm.c->values = generate_values(*gemm.c, kind, seed);
}

void assign_tensor(Tensor& tensor, const Values& values) {
  const Element& type = *tensor.type;
  auto data = std::make_shared<std::vector<double>>();
  for_each_position(tensor.shape(), [&](const Coordinates& at) {
    for (int part = 0; part < type.parts; ++part) {
      const double value = value_at(values, at, part);
      const double rounded = type.round(value);
      const bool fits = std::isfinite(value)
                            ? std::fabs(rounded - value) <=
                                  std::max(type.spacing(value), type.is_integer() ? 0 : std::fabs(value) / 2)
                        : std::isnan(value) ? std::isnan(rounded)
                                            : rounded == value;
      if (!fits || (type.is_integer() && rounded != value)) {
        throw std::invalid_argument(fmt::format("{} at row {}, column {} is not a value of {}", value,
                                                at[kRow], at[kColumn], type.name));
      }
      data->push_back(rounded);
    }
  });
  tensor.values = stored_values(std::move(data), tensor.shape(), type.parts);
}

void assign_operand(Operand& operand, const Values& logical, const Coordinates& shape) {
  const std::optional<Scales>& scales = operand.scales;
  if (scales && !scales->tensor->values)
    assign_tensor(*scales->tensor, fitting_scales(operand, *scales, logical, shape));
  if (operand.positions != nullptr)
    assign_tensor(*operand.positions, nonzero_positions(logical, shape[kColumn]));
  assign_tensor(*operand.tensor, by_position([&](const Coordinates& stored, int part) {
    Coordinates at = stored;
    if (operand.positions != nullptr)
      at[kColumn] = stored[kColumn] / 2 * 4 + static_cast<Index>(value_at(operand.positions->values, stored));
    if (at[kColumn] >= shape[kColumn]) return 0.0;
    return value_at(logical, at, part) /
           (scales ? value_at(scales->tensor->values, scales->block_of(at)) : 1);
  }));
}

}  // namespace gfxsim::ref
