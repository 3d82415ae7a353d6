#include "host_ref/values.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace gfxsim::ref {
namespace {

/// Draws from 256 values, which `value_of` gives for fractions spread evenly over (0, 1).
template <class ValueOf>
Values from_table(const Noise& noise, ValueOf value_of) {
  std::array<double, 256> table{};
  for (std::size_t index = 0; index < table.size(); ++index)
    table[index] = value_of((static_cast<double>(index) + 0.5) / 256);
  return by_position(
      [=](const Coordinates& position, int part) { return table[noise(position, part) >> 56]; });
}

}  // namespace

double value_at(const Values& values, const Coordinates& position, int part) {
  double value = 0;
  values({position, kColumn, 1}, part, &value);
  return value;
}

Noise::Noise(std::uint64_t seed, std::string_view name) : key_(mix(seed + 1)) {
  for (const char letter : name) key_ = mix(key_ + static_cast<unsigned char>(letter));
}

double random_range(const Element& type) {
  return type.is_integer() || type.bits < 8 ? std::min(type.largest(), 255.0) : 1;
}

double usual_scale(const Element& type) { return std::exp2(-std::floor(std::log2(random_range(type)))); }

Values random_values(const Element& type, const Noise& noise) {
  if (type.kind == Element::Kind::power_of_two) return random_scales(type, noise, 1);
  if (type.is_integer()) {
    const double count = std::ldexp(1.0, std::min(type.bits, 8));
    const double least = type.kind == Element::Kind::signed_integer ? -count / 2 : 0;
    return from_table(noise, [&](double fraction) { return least + std::floor(fraction * count); });
  }
  if (type.bits <= 8)
    return from_table(noise,
                      [&](double fraction) { return type.round((2 * fraction - 1) * random_range(type)); });
  // Multiples of the least normal value or more, cut to the type's precision.
  const int grid_bits = std::min(type.bias - 1, 52);
  const double step = std::ldexp(1.0, -grid_bits);
  const Code kept = ~Code{0} << (52 - type.precision());
  return by_position([=](const Coordinates& position, int part) {
    const double value =
        static_cast<double>(static_cast<Index>(noise(position, part)) >> (63 - grid_bits)) * step;
    return std::bit_cast<double>(std::bit_cast<Code>(value) & kept);
  });
}

Values random_scales(const Element& type, const Noise& noise, double typical) {
  const double octaves = type.kind == Element::Kind::power_of_two ? 3 : 2;
  return from_table(
      noise, [&](double fraction) { return type.round(typical * std::exp2((fraction - 0.5) * octaves)); });
}

Values constant_values(double value) {
  return [value](const Line& line, int part, double* out) {
    std::fill_n(out, line.length, part == 0 ? value : 0);
  };
}

Values stored_values(std::shared_ptr<const std::vector<double>> data, const Coordinates& shape, int parts) {
  return by_position([data = std::move(data), shape, parts](const Coordinates& position, int part) {
    return (*data)[((position[kBatch] * shape[kRow] + position[kRow]) * shape[kColumn] + position[kColumn]) *
                       parts +
                   part];
  });
}

}  // namespace gfxsim::ref
