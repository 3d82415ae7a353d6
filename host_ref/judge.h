// Holds the rows of one tensor against their expected values.
#pragma once

#include "host_ref/conversion.h"
#include "host_ref/verdict.h"

namespace gfxsim::ref {

class Judge {
 public:
  /// Gives one part of a row.
  using Row = std::function<void(int part, Bounded* out)>;

  /// Of an element in an output that the kernel quantises by blocks.
  struct Scale {
    double factor = 1;
    double largest_stored = 0;  // in its block
  };

  Judge(const Tensor& tensor, const Stored& stored, Conversion conversion, bool counts_bias)
      : tensor_(tensor),
        stored_(stored),
        conversion_(conversion),
        counts_bias_(counts_bias),
        verdict_(tensor.name, tensor.shape()) {}

  /// `idle` gives what a kernel that computes nothing would leave, which must not pass.
  void judge_row(const Line& row, const Row& expect, const Row& idle, const std::vector<Scale>& scales = {});
  Verdict& verdict() { return verdict_; }

 private:
  void judge_part(const Line& row, int part, const std::vector<Scale>& scales);
  double scaled_excess(double stored, double value, const Scale& scale) const;
  void count_bias();
  void note(Index index, Mismatch found, double scale);
  bool tells(int part, const Row& idle, bool is_scaled) const;
  Code initial_code(const Coordinates& position, int part) const;

  const Tensor& tensor_;
  const Stored& stored_;
  Conversion conversion_;
  bool counts_bias_;
  Verdict verdict_;
  std::vector<Code> codes_;
  std::vector<Bounded> expected_;
  std::vector<double> actual_;
  // The members of `expected_` side by side, for loops that vectorise.
  std::vector<double> values_;
  std::vector<double> most_;
  std::vector<double> typical_;
  std::vector<double> excesses_;
  std::vector<bool> already_wrong_;
};

}  // namespace gfxsim::ref
