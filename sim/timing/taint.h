// Follows data through a wave's registers.
#pragma once

#include <algorithm>

#include "isa_models/instruction.h"
#include "sim/timing/recording.h"

namespace gfxsim::timing {

class Taint {
 public:
  /// Marks the results of a source, and of an instruction that reads a marked register. Returns whether such
  /// a register decides a branch.
  bool pass_through(const isa::Instruction& instruction, bool is_source) {
    const bool reached = std::ranges::any_of(instruction.reads, [&](const isa::RegisterRange& range) {
      return std::ranges::any_of(marks_of(range), std::identity());
    });
    for (const isa::RegisterRange& range : instruction.writes)
      std::ranges::fill(marks_of(range), reached || is_source);
    return reached && instruction.pipe == isa::Pipe::control;
  }

 private:
  std::span<bool> marks_of(const isa::RegisterRange& range) {
    return std::span(marked_).subspan(range.first + (range.vector ? isa::slot::kCount : 0), range.count);
  }

  std::array<bool, isa::slot::kCount + kMostVgprs> marked_{};
};

}  // namespace gfxsim::timing
