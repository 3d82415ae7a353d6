// A wave's access as one start and a 32-bit offset for each lane.
#pragma once

#include "isa_models/memory/address_pattern.h"
#include "isa_models/memory/spaces.h"

namespace gfxsim::isa {

/// `start` is an integer, since it need not itself lie in the memory that the lanes reach.
struct LaneOffsets {
  std::uintptr_t start;
  const u32* offsets;

  std::byte* operator[](std::size_t lane) const { return std::bit_cast<std::byte*>(start + offsets[lane]); }
};

[[gnu::noinline]] inline void tell_listener(const Wave& wave, Space space, Transfer transfer, u64 base,
                                            const u32* offsets) {
  alignas(64) std::array<u64, kMaxLanes> addresses;
  for (u32 first = 0; first < wave.lanes; first += 8)
    store(&addresses[first], base + __builtin_convertvector(load<Words8>(offsets + first), Vector<u64, 8>));
  wave.listener->on_access(wave, {space, transfer.direction, transfer.bytes, wave.all_lanes(), 0,
                                  std::span(addresses).first(wave.lanes)});
}

}  // namespace gfxsim::isa
