// Finds a whole wave's access to global memory with one check.
#pragma once

#include "isa_models/memory/addressing.h"
#include "isa_models/memory/lane_offsets.h"

namespace gfxsim::isa {

/// The lanes' offsets span less than 2^31.
struct WaveRange {
  LaneOffsets lanes;
  u64 base;  // the device's address that the offsets count from
};

/// The address that the lanes' offsets count from, if there is one and no range check drops any of them.
template <u32 Lanes>
[[gnu::always_inline]] inline std::optional<u64> common_base(const Wave& wave, const Addressing& how,
                                                             u32 highest, u32 bytes) {
  if (how.segment == Segment::buffer) {
    const Buffer buffer(wave, how.descriptor, how.descriptor_kind);
    const u64 offset = low_word(static_cast<u64>(how.offset));
    const u64 start = wave.sgpr[how.scalar] + offset;
    if (!is_raw(buffer, how) || highest + offset > ~0U || start + highest + bytes > buffer.records)
      return std::nullopt;
    return buffer.base + start;
  }
  const u64 base = wave.pair(how.scalar) + static_cast<u64>(how.offset);
  if (!how.vector_is_wide) return how.wide_addresses && bit(highest, 31) ? std::nullopt : std::optional(base);
  const u32* upper = wave.vgpr + how.vector + Lanes;
  const bool same = lanes_hold<Lanes>(upper, [first = *upper](u32 /*lane*/) { return first + HostWords{}; });
  return same ? std::optional(base + join_words(0, *upper)) : std::nullopt;
}

/// Nothing, unless every lane's bytes lie in one allocation that may be accessed so. No listener is told.
template <u32 Lanes>
[[gnu::always_inline]] inline std::optional<WaveRange> find_wave_range(const Wave& wave,
                                                                       const Addressing& how,
                                                                       Transfer transfer) {
  const u32* offsets = wave.vgpr + how.vector;
  const u32 lowest = lowest_of<Lanes>(offsets);
  const u32 highest = highest_of<Lanes>(offsets);
  const std::optional<u64> base = common_base<Lanes>(wave, how, highest, transfer.bytes);
  if (!base || bit(highest - lowest, 31)) return std::nullopt;
  const std::byte* host =
      find_global_range(wave, *base + lowest, highest - lowest + transfer.bytes, transfer.direction);
  if (host == nullptr) return std::nullopt;
  return WaveRange{{std::bit_cast<std::uintptr_t>(host) - lowest, offsets}, *base};
}

}  // namespace gfxsim::isa
