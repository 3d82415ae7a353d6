// Translates the steps of one segment.
#pragma once

#include "sim/jit/accesses.h"
#include "sim/jit/operations.h"

namespace gfxsim::jit {

/// What a step is compiled as, if it is a lane function.
struct Choice {
  const Operation* operation = nullptr;
  bool whole = false;  // with its unusual branches
};

/// Nothing if the step cannot be compiled.
std::optional<Choice> choose_translation(Operations& operations, const isa::TypedStep& step,
                                         const StepGuess& guess, bool is_unusual);

class SegmentBuilder {
 public:
  SegmentBuilder(Builder& builder, Value* wave, Value* file, Accesses::Pointers pointers,
                 std::vector<Site>& sites)
      : registers(builder, wave, file), accesses(builder, registers, pointers, sites), builder_(builder) {}

  /// `guess` must last as long as this does.
  void translate(const isa::TypedStep& step, const StepGuess& guess, const Choice& choice);
  /// That the accesses are as guessed, and no active lane takes a branch that was left out.
  Value* is_valid();

  Registers registers;
  Accesses accesses;
  /// Set by a branch.
  Value* jumps = nullptr;
  u64 target = 0;
  bool ends_wave = false;

 private:
  struct PossibleNan {
    Value* value;
    Value* active;  // the lanes in which it matters
  };

  void apply_to_lanes(const isa::Step& step, const Choice& choice);
  void apply_once(const isa::Step& step, const Operation& operation);
  void add_doubt(Value* condition, Value* active);
  void require_numbers();
  Value* read_lane(const Parts& row, Value* lane);
  Parts permute(const Parts& row, const Parts& sources);
  void move_lanes(const isa::Step& step);

  Builder& builder_;
  std::map<std::tuple<const Operation*, bool, Operation::Arguments>, Operation::Result> applied_;
  Conditions usual_{builder_};
  std::vector<PossibleNan> possible_nans_;
};

}  // namespace gfxsim::jit
