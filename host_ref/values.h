// What a tensor holds. Each value is a pure function of its position, so nothing needs to be kept.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "host_ref/layout.h"

namespace gfxsim::ref {

/// Writes one part, real or imaginary, of the values along a line. They are exact in the tensor's type.
using Values = std::function<void(const Line& line, int part, double* out)>;

/// From a function of one position and part.
template <class ValueAt>
Values by_position(ValueAt value_at) {
  return [value_at = std::move(value_at)](const Line& line, int part, double* out) {
    const Index row_step = line.axis == kRow ? 1 : 0;
    for (Index index = 0; index < line.length; ++index) {
      out[index] = value_at(Coordinates{line.start[kBatch], line.start[kRow] + index * row_step,
                                        line.start[kColumn] + index * (1 - row_step)},
                            part);
    }
  };
}

double value_at(const Values& values, const Coordinates& position, int part = 0);

/// A seeded source of random bits for one tensor.
class Noise {
 public:
  Noise(std::uint64_t seed, std::string_view name);

  std::uint64_t operator()(const Coordinates& position, int part) const {
    return mix(key_ + static_cast<std::uint64_t>(position[kBatch] * 2 + part) * 0xd1b54a32d192ed03 +
               static_cast<std::uint64_t>(position[kRow]) * 0x8cb92ba72f3d8dd7 +
               static_cast<std::uint64_t>(position[kColumn]) * 0x9e3779b97f4a7c15);
  }

 private:
  static std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
  }

  std::uint64_t key_;
};

/// Uniform in [-1, 1), without denormals. Types of under 8 bits and integers take their whole range, though
/// integers no more than 8 bits' worth.
Values random_values(const Element& type, const Noise& noise);
/// The largest magnitude that `random_values` gives.
double random_range(const Element& type);
/// The power of two that brings the type's random values to about 1.
double usual_scale(const Element& type);
/// Positive, within a factor of a few of `typical`.
Values random_scales(const Element& type, const Noise& noise, double typical);

/// Integers from 1 to `largest` with a random sign, where `is_kept(position)`, and zeros elsewhere.
template <class IsKept>
Values small_integers(const Element& type, const Noise& noise, int largest, IsKept is_kept) {
  const bool has_sign = type.has_sign();
  return by_position([=](const Coordinates& position, int part) {
    const std::uint64_t bits = noise(position, part);
    const auto magnitude = static_cast<double>(1 + static_cast<int>((bits >> 48) * largest >> 16));
    return !is_kept(position) ? 0 : has_sign && (bits & 1) != 0 ? -magnitude : magnitude;
  });
}

Values constant_values(double value);
/// `data` is dense, with the last axis fastest and the parts of a complex value together.
Values stored_values(std::shared_ptr<const std::vector<double>> data, const Coordinates& shape, int parts);

}  // namespace gfxsim::ref
