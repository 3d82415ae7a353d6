#include "host_ref/given_inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace gfxsim::ref {
namespace {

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
