// Combinations of values, which can be counted before they are made.
#pragma once

#include <algorithm>

#include "sim/sweep/results.h"

namespace gfxsim::sweep {

/// The values of one name. A range is not spelled out, since it may be far past the limit.
struct Axis {
  std::string name;
  std::vector<std::string> listed;
  i64 from = 0;
  i64 step = 1;
  u64 size = 0;

  std::string operator[](u64 index) const {
    return listed.empty() ? std::to_string(from + static_cast<i64>(index) * step) : listed[index];
  }
};

/// Every combination of its axes' values.
struct Product {
  std::vector<Axis> axes;

  void put(const Axis& axis) {
    const auto old = std::ranges::find(axes, axis.name, &Axis::name);
    (old == axes.end() ? axes.emplace_back(axis) : *old) = axis;
  }

  f64 size() const {
    f64 count = 1;
    for (const Axis& axis : axes) count *= static_cast<f64>(axis.size);
    return count;
  }

  /// The last axis runs fastest.
  Parameters operator[](u64 index) const {
    Parameters values(axes.size());
    for (std::size_t place = axes.size(); place-- > 0; index /= axes[place].size)
      values[place] = {axes[place].name, axes[place][index % axes[place].size]};
    return values;
  }
};

}  // namespace gfxsim::sweep
