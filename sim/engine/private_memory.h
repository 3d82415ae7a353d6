// Stands in for a dispatch's memory, so that its kernel can be tried without changing anything.
#pragma once

#include "sim/engine/dispatch.h"

namespace gfxsim {

/// Copies each page as it is first touched. What the kernel prints goes nowhere.
class PrivateMemory final : public isa::AddressSpace {
 public:
  /// The allocations at the addresses in `blank` read as zeros.
  explicit PrivateMemory(const Dispatch& dispatch, std::set<u64> blank = {});

 private:
  const isa::Region* look_up(u64 address, Side side) const override;
  Allocation& copy_of(const isa::Region& original) const;

  const Dispatch& dispatch_;
  std::set<u64> blank_;
  mutable std::mutex copying_;
  mutable std::map<const isa::Region*, Allocation> copies_;
  std::shared_ptr<HostServices> services_;
};

}  // namespace gfxsim
