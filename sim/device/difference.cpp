#include "sim/device/difference.h"

#include <algorithm>
#include <cmath>

#include "sim/launch/exact_values.h"

namespace gfxsim::device {
namespace {

using ref::Index;

f64 steps_between(const ref::Element& type, ref::Code one, ref::Code other) {
  const f64 first = type.decode(one);
  const f64 second = type.decode(other);
  if (std::isnan(first) || std::isnan(second)) return std::isnan(first) && std::isnan(second) ? 0 : HUGE_VAL;
  if (type.is_integer())
    return static_cast<f64>(std::fabs(exact_value(type, one) - exact_value(type, other)));
  // Without their signs, the codes count the values in order.
  const u64 mask = low_bits(type.bits - (type.kind == ref::Element::Kind::real ? 1 : 0));
  const u64 larger = std::max(one & mask, other & mask);
  const u64 smaller = std::min(one & mask, other & mask);
  return static_cast<f64>(std::signbit(first) == std::signbit(second) ? larger - smaller : larger + smaller);
}

f64 ulps_off(const ref::Element& type, f64 actual, f64 expected, f64 scale) {
  if (actual == type.round(expected / scale) * scale && (type.is_integer() || std::isinf(actual))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(expected))
    return std::isnan(actual) && std::isnan(type.round(expected)) ? 0 : HUGE_VAL;
  return std::fabs(actual - expected) / scale / type.spacing(std::fabs(expected) / scale);
}

}  // namespace

Difference find_difference(const ref::Tensor& tensor, const ref::Stored& one, const ref::Stored& other) {
  Difference difference(tensor);
  const ref::Element& type = *tensor.type;
  std::array<std::vector<ref::Code>, 2> first;
  std::array<std::vector<ref::Code>, 2> second;
  for (Index batch = 0; batch < tensor.shape()[ref::kBatch]; ++batch) {
    const ref::Coordinates& extent = tensor.extent(batch);
    for (Index row = 0; row < extent[ref::kRow]; ++row) {
      const ref::Line line{{batch, row, 0}, ref::kColumn, extent[ref::kColumn]};
      difference.where.count_checked(line);
      for (int part = 0; part < type.parts; ++part) {
        first[part].resize(line.length);
        second[part].resize(line.length);
        tensor.read(one, line, part, first[part].data());
        tensor.read(other, line, part, second[part].data());
      }
      if (first == second) continue;
      for (Index column = 0; column < line.length; ++column) {
        std::optional<ref::Mismatch> worst;
        for (int part = 0; part < type.parts; ++part) {
          const ref::Code mine = first[part][column];
          const ref::Code theirs = second[part][column];
          if (mine == theirs) continue;
          difference.bits += std::popcount(mine ^ theirs);
          const f64 ulps = steps_between(type, mine, theirs);
          difference.most_ulps = std::max(difference.most_ulps, ulps);
          if (!worst || ulps > worst->share)
            worst = {{batch, row, column}, type.decode(mine), type.decode(theirs), 0, ulps, part};
        }
        if (worst) difference.where.count_wrong(*worst, true);
      }
    }
  }
  return difference;
}

std::vector<UlpError> errors_in_ulps(const ref::Gemm& gemm, std::span<const ref::GemmOutput> results) {
  constexpr Index kRowsAtOnce = 512;
  const ref::Element& type = *gemm.d->type;
  std::vector<UlpError> errors(results.size());
  f64 count = 0;
  for (const ref::Region& whole : ref::whole_output(gemm)) {
    std::vector<ref::Bounded> expected(whole.columns);
    std::vector<f64> actual(whole.columns);
    std::optional<ref::Reference> reference;
    for (Index line = 0; line < whole.rows * type.parts && whole.columns != 0; ++line) {
      const Index row = line / type.parts;
      const auto part = static_cast<int>(line % type.parts);
      if (row % kRowsAtOnce == 0 && part == 0)
        reference.emplace(
            gemm, ref::Region{whole.batch, row, 0, std::min(kRowsAtOnce, whole.rows - row), whole.columns});
      reference->expect_row(row % kRowsAtOnce, part, expected.data());
      count += static_cast<f64>(whole.columns);
      for (std::size_t index = 0; index < results.size(); ++index) {
        ref::output_values(gemm, results[index])({{whole.batch, row, 0}, ref::kColumn, whole.columns}, part,
                                                 actual.data());
        for (Index column = 0; column < whole.columns; ++column) {
          const f64 scale =
              gemm.d_scales ? ref::value_at(ref::values_in(*gemm.d_scales->tensor, results[index].d_scales),
                                            gemm.d_scales->block_of({whole.batch, row, column}))
                            : 1;
          const f64 ulps = ulps_off(type, actual[column], expected[column].value, scale);
          errors[index].most = std::max(errors[index].most, ulps);
          errors[index].mean += ulps;
        }
      }
    }
  }
  for (UlpError& error : errors) error.mean /= std::max(count, 1.0);
  return errors;
}

}  // namespace gfxsim::device
