// What the checks of all the workgroups of one launch share.
#pragma once

#include <algorithm>

#include "sim/check/checker.h"
#include "sim/check/plan.h"
#include "sim/engine/dispatch.h"

namespace gfxsim::check {

class LaunchContext {
 public:
  LaunchContext(const Dispatch& dispatch, const CheckOptions& options) : dispatch_(dispatch) {
    for (const isa::Region& region : dispatch.regions()) {
      roles_.push_back(options.role_of ? options.role_of(region) : BufferRole::output);
      largest_region_ = std::max(largest_region_, region.size);
    }
  }

  const Dispatch& dispatch() const { return dispatch_; }
  const isa::KernelShape& shape() const { return dispatch_.shape(); }
  u64 largest_region() const { return largest_region_; }
  BufferRole role_of(const isa::Region& region) const { return roles_[&region - dispatch_.regions().data()]; }

  /// The allocation in whose pages the address lies, or null.
  const isa::Region* region_at(u64 address) const {
    const std::span<const isa::Region> regions = dispatch_.regions();
    const auto after = std::ranges::upper_bound(regions, address, {}, &isa::Region::base);
    if (after == regions.begin()) return nullptr;
    const isa::Region& region = *std::prev(after);
    return address - region.base < region.readable_size ? &region : nullptr;
  }

 private:
  const Dispatch& dispatch_;
  std::vector<BufferRole> roles_;
  u64 largest_region_ = 0;
};

}  // namespace gfxsim::check
