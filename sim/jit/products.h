// The multiply-adds of a VALU GEMM, which are too many to compile one by one. Compiled code only saves their
// factors, each once however many of the host's vectors share it, and `isa::ProductTiles` multiplies them.
#pragma once

#include <map>

#include "isa_models/step_list.h"
#include "sim/jit/builder.h"

namespace gfxsim::jit {

/// Those that wait to be added to what their registers hold.
class Products {
 public:
  explicit Products(Builder& builder) : builder_(builder) {}

  /// Whether multiply-adds into registers are all that the instruction does.
  static bool can_wait(const isa::Instruction& instruction, u32 lanes);
  /// Of a block's products.
  struct Census {
    bool wait;                // many sums share their factors
    bool have_fresh_factors;  // the block itself loads at least half of those
  };
  static Census census_of(std::span<const isa::Instruction> block, u32 lanes);

  /// After those that wait for the step's addend.
  void add(const isa::TypedStep& step, const Parts& left, const Parts& right);
  bool wait_for(u32 row) const { return chains_.contains(row); }
  std::vector<u32> rows() const;
  void forget(u32 row) { chains_.erase(row); }
  /// Multiplies at once, for a step that needs the sum.
  Parts finish(u32 row, Parts sum);

  /// Saves the factors, and gives the step that multiplies them. Nothing if they are too many.
  std::optional<isa::OwningStep> save(Value* workspace);

 private:
  using Chain = std::vector<std::array<Parts, 2>>;

  /// `half` is 0 or 1 for an f16.
  Parts as_floats(const Parts& words, std::optional<u32> half);

  Builder& builder_;
  std::map<u32, Chain> chains_;
  std::map<std::pair<Value*, std::optional<u32>>, Value*> floats_;
};

}  // namespace gfxsim::jit
