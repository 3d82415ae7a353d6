// How an output compares with what was expected, and where it is wrong.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host_ref/layout.h"

namespace gfxsim::ref {

/// A set of indexes, kept as ranges.
class RangeSet {
 public:
  void insert(Index first, Index end);
  /// The end of each range, by its first index.
  const std::map<Index, Index>& ranges() const { return ranges_; }
  Index count() const;

 private:
  std::map<Index, Index> ranges_;
};

struct Mismatch {
  Coordinates position{};
  double expected = 0;
  double actual = 0;
  double bound = 0;
  double share = 0;  // of the bound, which is infinite for NaN and where the bound is 0
  int part = 0;
  std::string exact_expected;  // of integers, which f64 may not tell apart; or empty
  std::string exact_actual;
};

struct Verdict {
  /// The matrix is summarised in at most this many cells each way.
  static constexpr Index kMapRows = 16;
  static constexpr Index kMapColumns = 64;

  struct Cell {
    Index checked = 0;
    Index wrong = 0;
  };

  Verdict(std::string name, const Coordinates& shape);

  std::string name;
  Coordinates shape;
  Index checked = 0;
  Index wrong = 0;
  Index unwritten = 0;    // of the wrong ones
  Index not_numbers = 0;  // of the wrong ones that were written
  double max_error = 0;   // as a share of the bound
  std::optional<Mismatch> worst;
  std::array<RangeSet, 3> wrong_along;  // by axis
  Index cell_size = 1;                  // a power of two
  std::map<std::pair<Index, Index>, Cell> cells;
  /// Padding that was written, and the row and column that the first would have.
  Index stray_writes = 0;
  Coordinates first_stray{};

  bool passed() const { return wrong == 0 && stray_writes == 0; }
  void count_checked(const Line& row);
  void count_wrong(const Mismatch& mismatch, bool was_written);
  /// The result does not depend on the order of merging.
  void merge(const Verdict& other);
};

}  // namespace gfxsim::ref
