// What a block's data has been like, from which compiled code takes its guesses.
#pragma once

#include "isa_models/instruction.h"

namespace gfxsim::jit {

/// No lane's address in a `Pattern` is further from its origin.
constexpr i64 kMostDistance = 1 << 23;

/// Where the lanes' addresses lie, in groups of lanes that each have an origin of their own.
struct Pattern {
  u32 group = 0;  // its lanes
  u64 lanes = 0;  // those that may be active
  std::array<i32, isa::kMaxLanes> distances{};
  /// Of a buffer's descriptor, all but its address and size.
  std::array<u32, 2> flags{};

  auto operator<=>(const Pattern&) const = default;
};

struct StepGuess {
  /// The float rules are applied, since NaNs come often.
  bool meets_nans = false;
  /// An access without one stays a step.
  std::optional<Pattern> pattern;

  bool operator==(const StepGuess&) const = default;
};

struct Guesses {
  std::vector<std::vector<StepGuess>> steps;  // by instruction
  /// The unusual branches of lane functions are compiled too.
  bool is_unusual = false;

  bool operator==(const Guesses&) const = default;
};

class Profile {
 public:
  /// The instructions of one block, decoded with `plain_steps`.
  Profile(std::vector<isa::Instruction> instructions, u32 lanes, isa::Context context);

  std::span<const isa::Instruction> instructions() const { return instructions_; }
  /// Runs them, and notes their data. If a step throws, `running` is its instruction.
  void sample(isa::Wave& wave, const isa::Instruction*& running);
  void note_unusual() { is_unusual_ = true; }
  Guesses guesses() const;

 private:
  struct Candidate {
    Pattern pattern;
    u32 fits = 0;
  };

  struct Samples {
    u32 count = 0;
    u32 with_nans = 0;
    std::vector<Candidate> candidates;
  };

  void sample_access(isa::Wave& wave, const isa::TypedStep& step, Samples& samples) const;

  std::vector<isa::Instruction> instructions_;
  u32 lanes_;
  bool all_lanes_;
  bool is_unusual_ = false;
  std::vector<std::vector<Samples>> samples_;  // by instruction and step
};

}  // namespace gfxsim::jit
