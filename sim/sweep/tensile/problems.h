// A config's ProblemType and ProblemSizes.
#pragma once

#include <set>

#include "sim/sweep/plan.h"

namespace gfxsim::sweep::tensile {

struct ProblemType {
  /// Why it is not a GEMM that can be run; empty if it is one.
  std::string unsupported;
  // As launch files name them.
  std::string input;
  std::string output;
  std::string compute;
  std::string trans;
  bool xf32 = false;
  bool batched = false;
  bool strided = true;
  bool uses_beta = true;
  /// As kernels' names start: Cijk_Ailk_Bljk_HHS_BH.
  std::string name;

  /// Of a matrix of a problem, by its letter: what is given, or else what a packed one has.
  i64 leading(const Request& problem, char matrix) const;
};

ProblemType read_problem_type(const Node& map, std::set<std::string>& not_honoured);

/// The sizes of one benchmark group, which can be counted before they are made.
class ProblemSizes {
 public:
  ProblemSizes(const std::vector<Node>& entries, const ProblemType& type,
               std::set<std::string>& not_honoured);

  f64 count() const;
  std::vector<Request> make() const;

 private:
  /// From `first` to `last` by a step that grows each time, or else the same as an earlier index.
  struct Range {
    i64 first = 0;
    i64 step = 1;
    i64 growth = 0;
    i64 last = 0;
    std::optional<std::size_t> same_as;

    i64 count() const;
  };
  /// m, n, the batch if there is one, k, ldd, ldc, lda and ldb.
  using Entry = std::vector<Range>;

  static Range read_range(const Node& node, std::size_t index);
  void read_exact(const Node& node, std::set<std::string>& not_honoured);
  Request request_for(const std::vector<i64>& sizes) const;

  ProblemType type_;
  std::size_t indices_;
  std::vector<Entry> entries_;
};

}  // namespace gfxsim::sweep::tensile
