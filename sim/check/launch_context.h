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
  LaunchContext(const Dispatch& dispatch, const CheckOptions& options, UndefinedMemory* undefined_memory,
                Touches* touches = nullptr)
      : dispatch_(dispatch),
        options_(options),
        undefined_memory_(undefined_memory),
        touches_(touches),
        largest_region_(dispatch.memory().largest_huge_size()) {}

  const Dispatch& dispatch() const { return dispatch_; }
  const isa::KernelShape& shape() const { return dispatch_.shape(); }
  ProgramFacts& program_facts() const { return dispatch_.program().facts(); }
  /// Null if undefined values are not followed through global memory.
  UndefinedMemory* undefined_memory() const { return undefined_memory_; }
  /// Null unless it is the launch of a HIP program.
  Touches* touches() const { return touches_; }
  bool has_partial_views() const { return options_.has_partial_views; }
  /// Whether the launch is in WGP mode, where a workgroup's waves lie on two compute units.
  bool spans_compute_units() const {
    constexpr u32 kWgpMode = 29;
    return bit(dispatch_.kernel().descriptor.resources1, kWgpMode);
  }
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

  /// The length of a global access whose lanes are all on and follow each other within an allocation, as most
  /// do.
  std::optional<u32> contiguous_bytes(const isa::MemoryAccess& access) const {
    const u32 lanes = low_word(access.addresses.size());
    if (access.lanes != low_bits(lanes) || lanes < 2 ||
        access.addresses[1] - access.addresses[0] != access.bytes)
      return std::nullopt;
    u64 gaps = 0;
    for (u64 lane = 0; lane < lanes; ++lane)
      gaps |= access.addresses[lane] ^ (access.addresses[0] + lane * access.bytes);
    const isa::Region* region = gaps == 0 ? region_at(access.addresses[0]) : nullptr;
    if (region == nullptr || access.addresses.back() - region->base + access.bytes > region->size)
      return std::nullopt;
    return lanes * access.bytes;
  }

 private:
  const Dispatch& dispatch_;
  const CheckOptions& options_;
  UndefinedMemory* undefined_memory_;
  Touches* touches_;
  u64 largest_region_;
};

}  // namespace gfxsim::check
