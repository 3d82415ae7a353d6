// Where each element of a tensor is stored: an index map that can be inverted, so that any page of memory
// can be filled by itself.
#pragma once

#include <array>
#include <vector>

#include "host_ref/element.h"

namespace gfxsim::ref {

enum Axis : std::uint8_t { kBatch, kRow, kColumn };

/// A position or a size, by axis.
using Coordinates = std::array<Index, 3>;

/// Elements that follow each other along one axis.
struct Line {
  Coordinates start;
  Axis axis;
  Index length;
};

/// Throws `std::invalid_argument` where the product is past 2^56, which no tensor may reach.
Index checked_product(Index one, Index other);

class Layout {
 public:
  /// Stands for `coordinate / divisor % count`, and is stored `stride` elements apart.
  struct Digit {
    Axis axis;
    Index divisor;
    Index count;
    Index stride = 0;
  };

  /// What is stored from some index on.
  struct Run {
    Line line;
    bool is_padding;  // then only the line's length has a meaning
  };

  Layout() = default;

  /// Rows, or columns, lie `leading` elements apart, and so at least their own length.
  static Layout strided(const Coordinates& shape, bool row_major, Index leading);
  /// The digits are listed from slowest to fastest and packed. A count of 0 stands for what is left of the
  /// axis. Throws `std::invalid_argument` unless the digits of each axis make up its whole coordinate.
  static Layout tiled(const Coordinates& shape, std::vector<Digit> digits);

  const Coordinates& shape() const { return shape_; }
  /// In elements, padding included.
  Index size() const { return batch_stride_ * shape_[kBatch]; }
  Index batch_stride() const { return batch_stride_; }
  Index index_of(const Coordinates& position) const;
  Run run_at(Index index) const;
  /// How many elements from `position` along `axis` lie evenly spaced, and that spacing.
  std::pair<Index, Index> even_run(const Coordinates& position, Axis axis) const;

 private:
  Coordinates shape_{};
  std::vector<Digit> digits_;  // slowest first, within one batch entry
  Index batch_stride_ = 0;
};

}  // namespace gfxsim::ref
