// What the checks of all the workgroups of one launch share.
#pragma once

#include "isa_models/memory/spaces.h"
#include "sim/check/checker.h"
#include "sim/check/plan.h"
#include "sim/engine/dispatch.h"

namespace gfxsim::check {

enum class BufferRole : u8 {
  output,
  workspace,  // an undefined value may be stored there, if nobody uses it
  unchecked,  // the simulator's own
};

class LaunchContext {
 public:
  LaunchContext(const Dispatch& dispatch, const CheckOptions& options)
      : dispatch_(dispatch), options_(options), largest_region_(dispatch.memory().largest_huge_size()) {}

  const Dispatch& dispatch() const { return dispatch_; }
  const isa::KernelShape& shape() const { return dispatch_.shape(); }
  ProgramFacts& program_facts() const { return dispatch_.program().facts(); }
  /// 0 if none has more than 2 GiB.
  u64 largest_region() const { return largest_region_; }

  BufferRole role_of(const isa::Region& region) const {
    if (region.is_internal) return BufferRole::unchecked;
    return options_.workspaces.contains(region.base) ? BufferRole::workspace : BufferRole::output;
  }

  /// The allocation in whose pages the address lies, or null.
  const isa::Region* region_at(u64 address) const {
    const isa::Region* region = dispatch_.region_before(address);
    return region != nullptr && address - region->base < region->readable_size ? region : nullptr;
  }

 private:
  const Dispatch& dispatch_;
  const CheckOptions& options_;
  u64 largest_region_;
};

}  // namespace gfxsim::check
