#include "sim/check/bounds.h"

#include <fmt/format.h>

namespace gfxsim::check {
namespace {

using isa::Direction;

const Rule kLoadPastEnd("load-past-end", FindingKind::bounds);
const Rule kOutsideLds("outside-lds", FindingKind::bounds, Severity::note);
const Rule kDroppedByRangeCheck("dropped-by-range-check", FindingKind::bounds, Severity::note);
const Rule kMissingArgumentUsed("missing-argument-used", FindingKind::launch);

/// The guides define a read outside the LDS as 0, and kernels clear registers or mask lanes with that. No
/// overrun or negative index comes this far from the LDS, so such an address is meant.
bool is_far_from_lds(u64 address) {
  constexpr u32 kFar = 1 << 20;
  return low_word(address) >= kFar && low_word(address) <= 0 - kFar;
}

}  // namespace

void Bounds::check_lds(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
                       const Footprint* footprint) {
  const u64 outside = access.dropped_lanes | (footprint == nullptr ? 0 : footprint->lanes_past_end);
  if (outside == 0) return;
  const auto describe = [&](u64 lanes, const char* fix) {
    const u32 lane = std::countr_zero(lanes);
    return Sighting{op.instruction, wave.index, lane,
                    fmt::format("lane {} {} {} bytes at LDS byte {}, and the launch asks for {} bytes of LDS",
                                lane, verb_of(access.direction), access.bytes, access.addresses[lane],
                                launch_.dispatch().declared_lds_bytes()),
                    fix};
  };
  log_.add(kOutsideLds, static_cast<u64>(access.direction), [&] { return describe(outside, ""); },
           {static_cast<u64>(std::popcount(outside))});
  if (shadow_ == nullptr || access.direction == Direction::store) return;
  u64 strayed = access.dropped_lanes;
  if (access.direction == Direction::load && op.instruction->pipe == isa::Pipe::lds) {
    for_each_bit(access.dropped_lanes,
                 [&](u32 lane) { strayed &= ~(u64{is_far_from_lds(access.addresses[lane])} << lane); });
  }
  if (strayed == 0) return;
  shadow_->poison(0, (access.bytes + 3) / 4, strayed, shadow_->origin(kOutsideValueUsed, op, [&] {
    return describe(strayed, "ask for more LDS, or keep the address inside it");
  }));
}

bool Bounds::check_global(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access) {
  if (access.dropped_lanes != 0) {
    const auto describe = [&] {
      return Sighting{
          op.instruction, wave.index, first_lane(access.dropped_lanes),
          fmt::format("the buffer's range check drops some lanes' {}, which is legal",
                      access.direction == Direction::atomic ? "atomics" : verb_of(access.direction))};
    };
    log_.add(kDroppedByRangeCheck, static_cast<u64>(access.direction), describe,
             {static_cast<u64>(std::popcount(access.dropped_lanes))});
  }
  if (access.lanes == 0) return true;
  if (const isa::Region* region = launch_.region_at(access.addresses[std::countr_zero(access.lanes)]);
      region != nullptr && region->size >= access.bytes) {
    // An offset past the limit sets the top bit of itself or of its distance to the limit.
    const u64 limit = region->size - access.bytes;
    u64 outside = 0;
    for (u64 lane = 0; lane < access.addresses.size(); ++lane) {
      const u64 offset = access.addresses[lane] - region->base;
      outside |= (access.lanes >> lane & 1) != 0 ? offset | (limit - offset) : 0;
    }
    if (!bit(outside, 63)) return !region->writable;
  }
  if (access.direction == Direction::atomic)
    for_each_bit(access.lanes, [&](u32 lane) { last_word_loads_.erase(access.addresses[lane]); });
  // Any other access outside an allocation faults.
  if (access.direction != Direction::load) return false;
  for_each_bit(access.lanes, [&](u32 lane) {
    const isa::Region* region = launch_.region_at(access.addresses[lane]);
    if (region == nullptr) return;
    const u64 end = access.addresses[lane] + access.bytes - region->base;
    if (end > region->size && end <= region->readable_size) report_past_end(wave, op, access, lane, *region);
  });
  return false;
}

void Bounds::finish() {
  for (auto& [address, loads] : last_word_loads_) log_.append(std::move(loads));
}

void Bounds::report_past_end(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access, u32 lane,
                             const isa::Region& region) {
  const u64 offset = access.addresses[lane] - region.base;
  const bool is_scalar = op.instruction->pipe == isa::Pipe::scalar_memory;
  const bool in_arguments = region.base == launch_.dispatch().arguments().address();
  const auto describe = [&] {
    return Sighting{
        op.instruction, wave.index, access.addresses.size() == 1 ? std::nullopt : std::optional(lane),
        region.contents != nullptr ? "this loads " + region.describe(std::max(offset, region.size))
                                   : fmt::format("{} bytes are loaded from byte {} of {}, which has {} bytes",
                                                 access.bytes, offset, region.name, region.size),
        in_arguments
            ? "pass the argument, and list it in the kernel's metadata"
            : "mask the lanes past the edge, or load less; hardware faults only if a page ends there"};
  };
  // Compilers widen scalar loads where that cannot fault, and then ignore the rest.
  if (!is_scalar || (!in_arguments && offset >= region.size)) {
    const u64 address = access.addresses[lane];
    const bool is_last_word =
        access.bytes == 4 && address % 4 == 0 && offset < region.size && region.writable;
    Log& log = is_last_word ? last_word_loads_.try_emplace(address, log_.workgroup()).first->second : log_;
    log.add(kLoadPastEnd, region.base, describe);
  } else if (shadow_ != nullptr) {
    const u32 inside = offset < region.size ? low_word(round_up(region.size - offset, 4) / 4) : 0;
    const Rule rule = in_arguments ? kMissingArgumentUsed : kOutsideValueUsed;
    shadow_->poison(inside, access.bytes / 4, 1, shadow_->origin(rule, op, describe));
  }
}

}  // namespace gfxsim::check
