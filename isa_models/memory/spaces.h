// Turns addresses in global memory, LDS and scratch into host pointers. Nothing else in the model
// forms one, so this is what keeps a kernel inside its own memory.
#pragma once

#include <optional>

#include "isa_models/wave.h"

namespace gfxsim::isa {

/// An address for each lane.
struct LaneAddresses {
  alignas(64) std::array<u64, kMaxLanes> at;
  u64 lanes = 0;        // those that access memory
  u64 dropped = 0;      // active, but dropped by a range check
  u64 overhanging = 0;  // their atomic is on an aligned word within which an allocation ends
};

using LanePointers = std::array<std::byte*, kMaxLanes>;

struct Transfer {
  Direction direction;
  u32 bytes;  // for each lane, at most 16
};

inline u64 usable_size(const Region& region, Direction direction) {
  if (direction == Direction::load) return region.readable_size;
  return region.writable ? region.size : 0;
}

inline bool logs_undo(const Region& region, Direction direction) {
  return direction != Direction::load && region.undo_log != nullptr;
}

/// Has the region's undo log save what lanes are about to write, at these offsets from `start` in it.
void log_lanes(const Region& region, u64 start, std::span<const u32> offsets, u32 bytes);

/// As messages have it: "loads", "stores" or "updates".
const char* verb_of(Direction direction);

// Each of these gives every lane a pointer that is safe for the transfer. A lane that takes no part reads
// zeros and writes to nowhere.

void map_global(Wave& wave, LaneAddresses& addresses, Transfer transfer, LanePointers& pointers);
/// Returns false, having done nothing, if some lane is only partly inside the LDS and the transfer is longer
/// than `part`, the bytes that are in or out of range together.
bool map_lds(Wave& wave, LaneAddresses& addresses, Transfer transfer, u32 part, LanePointers& pointers);
void map_scratch(Wave& wave, const LaneAddresses& addresses, Transfer transfer, LanePointers& pointers);

struct FlatRules {
  u64 late_offset;  // what was added to the addresses after their aperture was chosen
  bool wide;        // a private address names its wave and lane
  u32 lds_mask;
  u64 ignored_by_global;  // what was added to the addresses, but counts only in the LDS and scratch memory
};

/// Sends each lane to the space of its aperture. Returns false as `map_lds` does.
bool map_flat(Wave& wave, LaneAddresses& addresses, Transfer transfer, FlatRules rules,
              LanePointers& pointers);

/// With wide addresses, the flat address of the scratch memory of the wave's first lane.
u64 flat_scratch_base(const Wave& wave);

/// Throws the fault of an access that is not within one allocation. Without a lane, the whole wave makes it.
[[noreturn]] void fault_outside(const Wave& wave, u64 address, Transfer transfer, std::optional<u32> lane);

/// Null unless the range lies in one allocation, may be accessed so, and is ready. No listener is told.
std::byte* find_global_range(const Wave& wave, u64 address, u64 bytes, Direction direction);

/// For an access by the whole wave.
std::byte* map_global_range(Wave& wave, u64 address, u32 bytes, Direction direction);

}  // namespace gfxsim::isa
