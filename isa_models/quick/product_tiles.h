// Executes deferred products: factors are saved to the workspace, and later multiplied in tiles of sums.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

/// A register that is the factor of that number, or whose two f16 are that one and the next.
struct SavedFactor {
  u32 row;
  u32 number;
  bool halves;
};

/// A sum's register, and the numbers of each product's factors, in order.
struct ProductChain {
  u32 row;
  std::vector<std::array<u32, 2>> products;
};

/// The lanes that are multiplied at once.
u32 slice_lanes();
u32 most_factor_slots(u32 lanes);

/// Lays the factors out so that each sum finds those of one side in consecutive slots.
class ProductTiles {
 public:
  ProductTiles(std::vector<ProductChain> chains, u32 factors, u32 lanes);

  /// More than the factors, if the sums share them unevenly.
  u32 slots() const { return slots_; }
  std::span<const u32> slots_of(u32 factor) const { return slots_by_factor_[factor]; }
  OwningStep save(std::span<const SavedFactor> factors) const;
  const OwningStep& multiply() const { return multiply_; }

 private:
  u32 lanes_;
  u32 slots_ = 0;
  std::vector<std::vector<u32>> slots_by_factor_;
  OwningStep multiply_;
};

}  // namespace gfxsim::isa
