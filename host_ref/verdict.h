// How an output compares with what was expected, and where it is wrong.
#pragma once

#include <algorithm>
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

/// The errors of all elements together, which show a fault that is too small to show in any one.
struct ErrorStatistics {
  /// The elements that may have an error, and the sum of theirs, each over its typical one. The sum is in
  /// whole 256ths, so that it does not depend on the order.
  Index count = 0;
  Index total = 0;
  /// Those that are further off than all may be on average.
  Index outliers = 0;
  /// The elements within two or three places of the exact value, and those of them that are misrounded toward
  /// zero and away from it.
  Index close = 0;
  Index shrunk = 0;
  Index grown = 0;

  /// Of the sizes of some elements' errors, and their typical ones.
  static ErrorStatistics of(std::span<const double> errors, const double* typical);
  static bool is_outlier(double error, double typical);
  void merge(const ErrorStatistics& other);
  double mean() const;
  /// The total, as a share of the most that a correct kernel has.
  double size() const;
  /// Likewise for the elements that are misrounded toward zero.
  double bias() const;
  bool are_too_large() const { return size() > 1 || bias() > 1; }
};

struct Verdict {
  /// The matrix is summarised in at most this many cells each way.
  static constexpr Index kMapRows = 16;
  static constexpr Index kMapColumns = 64;

  static constexpr std::size_t kMostSamples = 24;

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
  /// Otherwise `unwritten` counts elements that a kernel may have written with what they already held.
  bool knows_unwritten = true;
  ErrorStatistics statistics;
  /// They hold only for data with random signs. For other data they raise a doubt.
  bool statistics_decide = false;
  /// Whether the test could have failed a kernel that computes nothing.
  bool is_telling = false;
  /// Wrong elements and then outliers, in an order that their positions alone decide.
  std::map<std::uint64_t, Mismatch> samples;
  /// In words, if one is known.
  std::string cause;

  bool fails_statistics() const { return statistics_decide && statistics.are_too_large(); }
  bool passed() const { return wrong == 0 && stray_writes == 0 && !fails_statistics(); }
  /// The wrong elements and stray writes, or else the elements that make the statistics fail.
  Index mismatches() const {
    if (wrong + stray_writes != 0 || !fails_statistics()) return wrong + stray_writes;
    return std::max(statistics.outliers, statistics.shrunk);
  }
  bool wants_sample(const Mismatch& mismatch) const;
  void keep_sample(const Mismatch& mismatch);
  void count_checked(const Line& row);
  void count_wrong(const Mismatch& mismatch, bool was_written);
  /// The result does not depend on the order of merging.
  void merge(const Verdict& other);
};

}  // namespace gfxsim::ref
