// The configurations that tune_gemm tries for a size, and which of them a target cannot use.
#pragma once

#include <functional>

#include "sim/launch/request.h"

namespace gfxsim::sweep::tune_gemm {

/// In the order of tune_gemm's results.
enum Axis : u8 {
  kBlockM,
  kBlockN,
  kBlockK,
  kGroupSize,
  kSplitK,
  kWarps,
  kStages,
  kWavesPerEu,
  kInstructionSize,
  kKpack,
  kAxes
};

using Config = std::array<i64, kAxes>;

std::string_view name_of(Axis axis);
/// In any letter case.
std::optional<Axis> find_axis(std::string_view name);

class Space {
 public:
  /// Replaces tune_gemm's values by the user's, which are tried whether or not they suit the size. Throws
  /// `std::invalid_argument`.
  void choose(Axis axis, const std::vector<std::string>& values);
  bool is_one_config() const;

  f64 count(const Request& problem) const;
  /// Those that differ only in the group size share a compile, so they lie far apart: two threads would
  /// otherwise both do it.
  std::vector<Config> configs(const Request& problem) const;

 private:
  void visit(const Request& problem, Axis axis, Config& config, const std::function<void()>& found) const;

  std::array<std::vector<i64>, kAxes> chosen_;
};

/// Why the target cannot use the configuration, as far as that is known before compiling.
std::optional<std::string> why_not(const Config& config, const Request& problem);

}  // namespace gfxsim::sweep::tune_gemm
