// Applies the rules to a wave's instructions, one after another.
#pragma once

#include <algorithm>

#include "sim/check/hazards/hazard.h"
#include "sim/check/hazards/rules.h"

namespace gfxsim::hazards {

/// More than any rule needs. Counts stop here, so that a loop comes back to the same window.
constexpr u32 kFar = 32;

/// An earlier instruction that may still be the first of a hazard, and what has run since.
struct Earlier {
  const Instruction* instruction = nullptr;
  u32 wait_states = 0;
  u32 stalls = 0;  // further wait states in which the wave was held up
  u32 vector_instructions = 0;
  u32 followers = 0;  // the vector instructions that finish in order with it
  Traits since = 0;   // of those that a rule asks about

  auto operator<=>(const Earlier&) const = default;
};

struct Window {
  std::vector<Earlier> earlier;  // the oldest first
  u32 matrix_busy = 0;           // wait states until another matrix instruction can start
  bool expert_mode = false;

  /// A taken branch holds the wave for over 20 cycles, which is at least one more wait state.
  void stall_for_branch() {
    for (Earlier& each : earlier) each.stalls = std::min(each.stalls + 1, kFar);
  }

  auto operator<=>(const Window&) const = default;
};

class PairChecker {
 public:
  explicit PairChecker(const isa::KernelShape& shape);

  /// The worst hazard that `next` meets, if any. It then joins the window.
  std::optional<Hazard> step(Window& window, const Instruction& next) const;

 private:
  struct Violation {
    const Rule* rule;
    const Earlier* first;
    std::optional<isa::RegisterRange> registers;
    u32 missing;
    bool covered_by_stalls;
    bool overlooked;
    bool is_indexed;  // M0 chooses a register, which may be another

    bool is_error() const {
      return rule->excuse == nullptr && !covered_by_stalls && !overlooked && !is_indexed;
    }
  };

  std::optional<Violation> violation_of(const Rule& rule, std::span<const Earlier> from,
                                        const Instruction& second, u32 matrix_busy) const;
  bool holds(const Rule& rule, std::span<const Earlier> from, const Instruction& second,
             const std::optional<isa::RegisterRange>& registers) const;
  Hazard describe(const Violation& violation, const Instruction& second) const;
  bool settle(Earlier& earlier, const Window& window) const;
  Traits unit_of(const Instruction& instruction) const;
  void advance(Window& window, const Instruction& next) const;

  isa::KernelShape shape_;
  std::vector<Rule> rules_;
  Traits asked_about_ = kMfma;
};

}  // namespace gfxsim::hazards
