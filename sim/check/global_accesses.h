// One workgroup's accesses to the global memory that kernels can write, and what it knew at each.
#pragma once

#include <deque>

#include "sim/check/clocks.h"
#include "sim/check/launch_context.h"
#include "sim/check/stores_in_flight.h"

namespace gfxsim::check {

struct GlobalAccess {
  const Op* op = nullptr;
  u64 workgroup = 0;
  u8 wave = 0;
  isa::Direction direction = isa::Direction::load;
  bool is_fresh = false;     // it cannot get a stale copy from a cache
  bool one_address = false;  // all its lanes have the same, as for a flag

  // Only where workgroups communicate.
  bool follows_fence = false;
  u32 time = 0;       // as its wave counts its accesses
  u32 completed = 0;  // the wave's stores up to this time had been waited for
  std::shared_ptr<const Clock> clock;
  u32 previous = 0;  // the write that a flag's write replaced
};

/// The accesses that the whole launch has yet to hear of.
struct AccessBatch {
  struct Range {
    u64 begin;
    u32 bytes;
    u32 access : 26;
    u32 lane : 6;
  };

  std::vector<GlobalAccess> accesses;
  std::vector<Range> ranges;
  std::vector<std::byte> stored;  // the bytes of the ranges that are stores, in order
};

class GlobalAccesses {
 public:
  GlobalAccesses(const LaunchContext& launch, bool communicates, Clocks& clocks, Log& log);

  /// Returns the ranges that it has added.
  std::span<const AccessBatch::Range> record(const isa::Wave& wave, const Op& op,
                                             const isa::MemoryAccess& access);
  /// After the instruction.
  void read_stored_bytes();
  /// An access that stands for the wave's signal of a barrier between workgroups.
  GlobalAccess stamp(u32 wave, const Op& op, isa::Direction direction);

  void write_back(u32 wave);
  void invalidate(u32 wave);
  /// The wave's clock has learned something.
  void on_learning(u32 wave) { waves_[wave].snapshot.reset(); }

  AccessBatch& batch() { return batch_; }

 private:
  struct WaveState {
    StoresInFlight stores;
    std::shared_ptr<const Clock> snapshot;
    bool has_invalidated = false;  // since its last load
    bool has_fenced = false;
  };

  u32 index_for(u32 wave, const Op& op, const isa::MemoryAccess& access);

  const LaunchContext& launch_;
  bool communicates_;
  Clocks& clocks_;
  Log& log_;
  std::vector<WaveState> waves_;
  AccessBatch batch_;
  std::size_t read_ranges_ = 0;
  std::map<std::pair<const Op*, u32>, u32> indexes_;
};

}  // namespace gfxsim::check
