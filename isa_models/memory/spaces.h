// Turns addresses in global memory, LDS and scratch into host pointers. Nothing else in the model
// forms one, so this is what keeps a kernel inside its own memory.
#pragma once

#include "isa_models/wave.h"

namespace gfxsim::isa {

/// An address for each lane.
struct LaneAddresses {
  alignas(64) std::array<u64, kMaxLanes> at;
  u64 lanes = 0;    // those that access memory
  u64 dropped = 0;  // active, but dropped by a range check
};

using LanePointers = std::array<std::byte*, kMaxLanes>;

struct Transfer {
  Direction direction;
  u32 bytes;  // for each lane, at most 16
};

/// Of regions sorted by base, the last that starts at or before the address. Null if none does.
const Region* region_before(std::span<const Region> regions, u64 address);

/// As messages have it: "loads", "stores" or "updates".
const char* verb_of(Direction direction);

// Each of these gives every lane a pointer that is safe for the transfer. A lane that takes no part reads
// zeros and writes to nowhere.

void map_global(Wave& wave, const LaneAddresses& addresses, Transfer transfer, LanePointers& pointers);
/// Returns false, having done nothing, if some lane is only partly inside the LDS and the transfer can be
/// split.
bool map_lds(Wave& wave, LaneAddresses& addresses, Transfer transfer, LanePointers& pointers);
void map_scratch(Wave& wave, const LaneAddresses& addresses, Transfer transfer, LanePointers& pointers);
/// Sends each lane to the space of its aperture.
void map_flat(Wave& wave, const LaneAddresses& addresses, Transfer transfer, bool wide,
              LanePointers& pointers);

/// Null unless the range lies in one allocation, may be accessed so, and is ready. No listener is told.
/// The region with the index `hint` is tried first, and `hint` becomes that of the one found.
std::byte* find_global_range(const Wave& wave, u64 address, u64 bytes, Direction direction, u32& hint);

/// For an access by the whole wave.
std::byte* map_global_range(Wave& wave, u64 address, u32 bytes, Direction direction);

}  // namespace gfxsim::isa
