// Executes deferred products: factors are saved to the workspace, and later multiplied in tiles of sums.
#pragma once

#include "isa_models/instruction.h"

namespace gfxsim::isa {

/// A register to copy to a slot, or whose two f16 to widen to that slot and the next.
struct SavedFactor {
  u32 row;
  u32 slot;
  bool halves;
};

/// A sum's register, and the slots of each product's factors, in order.
struct ProductChain {
  u32 row;
  std::vector<std::array<u32, 2>> products;
};

struct OwningStep {
  Step step;
  std::shared_ptr<const void> detail;
};

u32 most_factor_slots(u32 lanes);
/// `slots` counts all that are saved for one `multiply_chains`.
OwningStep save_factors(std::vector<SavedFactor> factors, u32 slots, u32 lanes);
OwningStep multiply_chains(std::vector<ProductChain> chains, u32 slots);

}  // namespace gfxsim::isa
