// What follows from a choice of parameters: the shape of the kernel, and the problems that it takes.
#pragma once

#include "sim/sweep/tensile/parameters.h"
#include "sim/sweep/tensile/problems.h"

namespace gfxsim::sweep::tensile {

/// Pairs are for A and B, or for the rows and columns of D.
using Pair = std::array<i64, 2>;

struct Solution {
  Choice choice;
  ProblemType type;  // with the input type as the target has it

  i64 lanes = 64;
  /// With a matrix instruction these count waves and instructions, and else threads and elements.
  Pair subgroup{};
  Pair thread_tile{};
  i64 local_split = 1;
  std::vector<i64> instruction;  // M, N, K and blocks; empty if there is none
  i64 blocks_down = 1;
  std::string builtin = "none";

  Pair macro_tile{};
  i64 threads = 0;
  i64 depth = 0;
  i64 vector_width = 1;
  Pair load_width{1, 1};

  /// Throws `Rejection`, or `NotApplicable` if the target lacks its instruction or wave size.
  Solution(Choice chosen, ProblemType problem_type, const isa::Target& target);

  /// Such as MT64x64x16_MI16x16x4x1.
  std::string shape_name() const;
  /// The params of kernels/tensile_template.yaml. Throws `Rejection` if the template cannot be built so.
  std::map<std::string, std::string> template_settings(const isa::Target& target) const;
  /// The conditions that the problem breaks, for which Tensile would not call the kernel.
  std::vector<std::string> broken_conditions(const Request& problem, bool from_template) const;

  /// Whether memory runs along k in A (0) or B (1).
  bool is_along_k(std::size_t operand) const { return (type.trans[operand] == 'N') == (operand == 1); }

 private:
  void lay_out_threads();
  void lay_out_waves(const isa::Target& target);
  void choose_widths();
};

i64 bytes_of(const std::string& type);

}  // namespace gfxsim::sweep::tensile
