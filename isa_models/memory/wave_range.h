// Finds a whole wave's access to global memory with one check.
#pragma once

#include <algorithm>

#include "isa_models/memory/addressing.h"
#include "isa_models/memory/lane_offsets.h"

namespace gfxsim::isa {

/// The lanes' offsets span less than 2^31.
struct WaveRange {
  LaneOffsets lanes;
  u64 base;  // the device's address that the offsets count from
  const Region* region;
};

struct CommonBase {
  u64 address;
  i64 highest_offset;  // a higher one is dropped by a range check, or means something else
};

/// What the lanes' offsets count from, if that is the same for all.
template <u32 Lanes>
[[gnu::always_inline, gnu::flatten]] inline std::optional<CommonBase> common_base(const Wave& wave,
                                                                                  const Addressing& how,
                                                                                  u32 bytes) {
  constexpr i64 kAny = ~0U;
  if (how.segment == Segment::buffer) {
    const Buffer buffer(wave, how.descriptor, how.descriptor_kind);
    if (!is_raw(buffer, how)) return std::nullopt;
    const i64 offset = low_word(static_cast<u64>(how.offset));
    const i64 start = wave.sgpr[how.scalar] + offset;
    return CommonBase{buffer.base + start,
                      std::min(kAny - offset, static_cast<i64>(buffer.records) - start - bytes)};
  }
  const u64 base = wave.pair(how.scalar) + static_cast<u64>(how.offset);
  if (!how.vector_is_wide) return CommonBase{base, how.wide_addresses ? kAny / 2 : kAny};
  const u32* upper = wave.vgpr + how.vector + Lanes;
  if (!lanes_hold<Lanes>(upper, [first = *upper](u32 /*lane*/) { return first + HostWords{}; }))
    return std::nullopt;
  return CommonBase{base + join_words(0, *upper), kAny};
}

/// Nothing, unless every lane's bytes lie in one allocation that may be accessed so. No listener is told. The
/// first lane alone gives the pointers, so that the host can follow them while it checks the others.
template <u32 Lanes>
[[gnu::always_inline]] inline std::optional<WaveRange> find_wave_range(const Wave& wave,
                                                                       const Addressing& how,
                                                                       Transfer transfer) {
  constexpr i64 kFurthest = (1 << 30) - 1;
  const std::optional<CommonBase> base = common_base<Lanes>(wave, how, transfer.bytes);
  if (!base) return std::nullopt;
  const u32* offsets = wave.vgpr + how.vector;
  const i64 first = offsets[0];
  const Region* region = wave.memory->region_before(base->address + first);
  if (region == nullptr || region->pager != nullptr) return std::nullopt;
  const u64 size = usable_size(*region, transfer.direction);
  const u64 place = base->address + first - region->base;
  if (place >= size) return std::nullopt;
  const i64 lowest = std::max<i64>(first - std::min<i64>(place, kFurthest), 0);
  const i64 highest =
      std::min(first + std::min<i64>(size - place, kFurthest) - transfer.bytes, base->highest_offset);
  if (highest < lowest || !all_between<Lanes>(offsets, low_word(lowest), low_word(highest)))
    return std::nullopt;
  if (logs_undo(*region, transfer.direction))
    log_lanes(*region, place - first, std::span(offsets, Lanes), transfer.bytes);
  return WaveRange{
      {std::bit_cast<std::uintptr_t>(region->host) + place - first, offsets}, base->address, region};
}

}  // namespace gfxsim::isa
