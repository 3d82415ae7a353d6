// What the checks of all the workgroups of one launch share.
#pragma once

#include <algorithm>
#include <typeindex>

#include "isa_models/memory/spaces.h"
#include "sim/check/checker.h"
#include "sim/check/plan.h"
#include "sim/engine/dispatch.h"

namespace gfxsim::check {

/// What the checks have worked out about one program, for all its launches and all threads.
class ProgramFacts {
 public:
  explicit ProgramFacts(const Program& program) : program_(program) {}

  /// The one `Facts`, made from the program on first use.
  template <class Facts>
  Facts& get() {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& facts = by_type_[typeid(Facts)];
    if (!facts) facts = std::make_shared<Facts>(program_);
    return *static_cast<Facts*>(facts.get());
  }

 private:
  const Program& program_;
  std::mutex mutex_;
  std::map<std::type_index, std::shared_ptr<void>> by_type_;
};

class LaunchContext {
 public:
  LaunchContext(const Dispatch& dispatch, const CheckOptions& options, ProgramFacts& program_facts)
      : dispatch_(dispatch), program_facts_(program_facts) {
    for (const isa::Region& region : dispatch.regions()) {
      roles_.push_back(options.role_of ? options.role_of(region) : BufferRole::output);
      largest_region_ = std::max(largest_region_, region.size);
    }
  }

  const Dispatch& dispatch() const { return dispatch_; }
  const isa::KernelShape& shape() const { return dispatch_.shape(); }
  ProgramFacts& program_facts() const { return program_facts_; }
  u64 largest_region() const { return largest_region_; }
  BufferRole role_of(const isa::Region& region) const { return roles_[&region - dispatch_.regions().data()]; }

  /// The allocation in whose pages the address lies, or null.
  const isa::Region* region_at(u64 address) const {
    const isa::Region* region = isa::region_before(dispatch_.regions(), address);
    return region != nullptr && address - region->base < region->readable_size ? region : nullptr;
  }

 private:
  const Dispatch& dispatch_;
  ProgramFacts& program_facts_;
  std::vector<BufferRole> roles_;
  u64 largest_region_ = 0;
};

}  // namespace gfxsim::check
