// Which level of memory serves the bytes of a launch, and at what cost to each compute unit.
#pragma once

#include "sim/timing/processor.h"

namespace gfxsim::timing {

constexpr f64 kMib = 1 << 20;

/// The share of a working set that a cache still holds when it comes round again: all of one that fits, and
/// nothing of one twice its size.
f64 retained(f64 bytes, f64 capacity);

/// The distinct bytes of one round on one chiplet.
f64 chiplet_footprint(const Recording& recording, const Device& device);

class Traffic {
 public:
  /// `copies` is as in `Conditions`.
  Traffic(const Recording& recording, const Device& device, u32 copies);

  /// `sharers` compute units divide the device's bandwidth. `cold_share` of the workgroups are in the first
  /// round.
  Surroundings surroundings(f64 mhz, f64 sharers, f64 cold_share) const;

  f64 mean_bytes = 0;  // of a workgroup, beyond the L1
  // What the whole grid reads and writes at each level.
  f64 l2_bytes = 0;
  f64 llc_bytes = 0;
  f64 memory_bytes = 0;

 private:
  /// Where the loads of one buffer are served, as shares of what passes beyond the L1.
  struct Shares {
    f64 beyond_l2 = 0;
    f64 from_memory = 0;
    /// Those that the L2 did not have before the round began. A workgroup that shares a line with another in
    /// the same round still waits for it.
    f64 waiting = 0;
  };

  Shares shares_in_round(const BufferUse& buffer, bool is_first) const;
  Shares shares_of(const BufferUse& buffer, f64 cold_share) const;
  /// Of so many bytes, the share that the last-level cache keeps for this buffer.
  f64 kept_by_llc(const BufferUse& buffer, f64 bytes) const;
  /// The share of its stores that the next call overwrites before they reach memory.
  f64 kept_stores(const BufferUse& buffer) const { return kept_by_llc(buffer, 2 * footprint_ * copies_); }

  const Recording& recording_;
  const Device& device_;
  f64 copies_;
  f64 grid_;
  f64 rounds_;
  f64 footprint_ = 0;  // the distinct bytes of the whole grid
  f64 chiplet_footprint_;
};

}  // namespace gfxsim::timing
