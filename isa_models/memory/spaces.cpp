#include "isa_models/memory/spaces.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa_models/errors.h"
#include "isa_models/simd.h"

namespace gfxsim::isa {
namespace {

alignas(64) constexpr std::array<std::byte, 64> kZeros{};

std::byte* nowhere(Wave& wave, Direction direction) {
  return direction == Direction::load ? const_cast<std::byte*>(kZeros.data()) : wave.dropped_stores.data();
}

/// `logged` is the line of the last lane that was logged, which its neighbours mostly share.
void log_lane(const Region& region, u64 offset, u32 bytes, u64& logged) {
  constexpr u64 kLineBytes = 1024;
  if (offset / kLineBytes == logged && (offset + bytes - 1) / kLineBytes == logged) return;
  logged = offset / kLineBytes;
  region.undo_log->touch(offset, bytes);
}

void log_lanes(const Region& region, const LaneAddresses& addresses, u32 bytes) {
  u64 logged = ~u64{0};
  for_each_bit(addresses.lanes,
               [&](u32 lane) { log_lane(region, addresses.at[lane] - region.base, bytes, logged); });
}

std::string describe_place(const Wave& wave, u64 address, u32 bytes) {
  constexpr u64 kNear = u64{1} << 34;
  const auto distance = [&](const Region& each) {
    return address < each.base ? each.base - address : address - std::min(address, each.base + each.size);
  };
  const Region* nearest = wave.memory->region_before(address);
  const Region* next = wave.memory->region_after(address);
  if (nearest == nullptr || (next != nullptr && distance(*next) < distance(*nearest))) nearest = next;
  if (nearest != nullptr) {
    const Region& region = *nearest;
    const u64 offset = address - region.base;
    if (offset < region.size && bytes <= region.size - offset)
      return "in " + region.name + ", which is read-only";
    if (region.contents != nullptr && offset + kNear < region.size + 2 * kNear)
      return "at " + region.describe(offset < region.size ? region.size : offset);
    if (offset < region.size + kNear)
      return fmt::format("at byte {} of {}, which has {} bytes", offset, region.name, region.size);
    if (0 - offset < kNear) return fmt::format("{} bytes before the start of {}", 0 - offset, region.name);
  }
  return "which is in no allocation";
}

/// Compilers update a last element of 8 or 16 bits through the aligned word that holds it.
bool overhangs(const Wave& wave, u64 address, Transfer transfer) {
  if (transfer.direction != Direction::atomic || transfer.bytes != 4 || address % 4 != 0) return false;
  const Region* region = wave.memory->region_before(address);
  return region != nullptr && region->writable && region->base + region->size - address - 1 < 3;
}

/// A load past the end of borrowed memory must not fault or pass by where the host happens to keep that.
bool reads_padding(const Wave& wave, const Region* region, u64 address, Transfer transfer) {
  return region != nullptr && transfer.direction == Direction::load && wave.listener == nullptr &&
         transfer.bytes <= kZeros.size() && address - region->base >= region->size &&
         address - region->base + transfer.bytes <= region->padded_size;
}

std::byte* map_checked(Wave& wave, u64 address, Transfer transfer, std::optional<u32> lane) {
  const Region* region = wave.memory->region_before(address);
  const u64 size = region == nullptr ? 0 : usable_size(*region, transfer.direction);
  if (region == nullptr || transfer.bytes > size || address - region->base > size - transfer.bytes) {
    if (reads_padding(wave, region, address, transfer)) return nowhere(wave, Direction::load);
    fault_outside(wave, address, transfer, lane);
  }
  if (region->pager != nullptr) region->pager->touch(address - region->base, transfer.bytes);
  if (logs_undo(*region, transfer.direction)) region->undo_log->touch(address - region->base, transfer.bytes);
  return region->host + (address - region->base);
}

/// Points the lanes at `host` plus their distance from `base`. Returns whether all are within `limit` of it.
bool map_within(const Wave& wave, const LaneAddresses& addresses, u64 base, u64 limit, std::byte* host,
                std::byte* idle, LanePointers& pointers) {
  // Integers, since a wild lane's pointer is formed before it is known to be wild. An offset past the
  // limit sets the top bit of itself or of its distance to the limit.
  const auto start = std::bit_cast<u64>(host);
  const u64 lanes = addresses.lanes;
  const u32 count = wave.lanes;
  u64 outside = 0;
  if (lanes == wave.all_lanes()) {
    for (u32 first = 0; first < count; first += 32) {
      const u64* at = addresses.at.data() + first;
      std::byte** to = pointers.data() + first;
      GFXSIM_LANE_LOOP
      for (u32 lane = 0; lane < 32; ++lane) {
        const u64 offset = at[lane] - base;
        outside |= offset | (limit - offset);
        to[lane] = std::bit_cast<std::byte*>(start + offset);
      }
    }
  } else {
    GFXSIM_LANE_LOOP
    for (u64 lane = 0; lane < count; ++lane) {
      const u64 offset = addresses.at[lane] - base;
      const bool active = (lanes >> lane & 1) != 0;
      outside |= active ? offset | (limit - offset) : 0;
      pointers[lane] = active ? std::bit_cast<std::byte*>(start + offset) : idle;
    }
  }
  return !bit(outside, 63);
}

void notify(const Wave& wave, Space space, const LaneAddresses& addresses, Transfer transfer) {
  if (wave.listener == nullptr) return;
  wave.listener->on_access(wave, {space, transfer.direction, transfer.bytes, addresses.lanes,
                                  addresses.dropped, std::span(addresses.at).first(wave.lanes)});
}

bool straddles_lds_end(const Wave& wave, const LaneAddresses& addresses, Transfer transfer, u32 part) {
  if (transfer.bytes <= part || transfer.direction == Direction::atomic) return false;
  bool straddles = false;
  for_each_bit(addresses.lanes,
               [&](u32 lane) { straddles |= wave.lds.size() - addresses.at[lane] - 1 < transfer.bytes - 1; });
  return straddles;
}

}  // namespace

void fault_outside(const Wave& wave, u64 address, Transfer transfer, std::optional<u32> lane) {
  throw BoundsFault(fmt::format(
      "memory fault: {} {} {} bytes at address {:#x}, {}", lane ? fmt::format("lane {}", *lane) : "the wave",
      verb_of(transfer.direction), transfer.bytes, address, describe_place(wave, address, transfer.bytes)));
}

u64 flat_scratch_base(const Wave& wave) {
  constexpr u32 kMostWaves = 32;
  const u32 number =
      field(wave.workgroup_number * kMostWaves + wave.index, 0, aperture::kPrivateLaneShift - 32);
  return aperture::kPrivate | join_words(0, number);
}

void log_lanes(const Region& region, u64 start, std::span<const u32> offsets, u32 bytes) {
  u64 logged = ~u64{0};
  for (const u32 offset : offsets) log_lane(region, start + offset, bytes, logged);
}

const char* verb_of(Direction direction) {
  return direction == Direction::load ? "loads" : direction == Direction::store ? "stores" : "updates";
}

void map_global(Wave& wave, LaneAddresses& addresses, Transfer transfer, LanePointers& pointers) {
  notify(wave, Space::global, addresses, transfer);
  std::byte* idle = nowhere(wave, transfer.direction);
  const Region* region = addresses.lanes == 0
                             ? nullptr
                             : wave.memory->region_before(addresses.at[std::countr_zero(addresses.lanes)]);
  if (region != nullptr && region->pager == nullptr) {
    const u64 limit = usable_size(*region, transfer.direction) - transfer.bytes;
    if (!bit(limit, 63) && map_within(wave, addresses, region->base, limit, region->host, idle, pointers)) {
      if (logs_undo(*region, transfer.direction)) log_lanes(*region, addresses, transfer.bytes);
      return;
    }
  }
  pointers.fill(idle);
  for_each_bit(addresses.lanes, [&](u32 lane) {
    const bool over = overhangs(wave, addresses.at[lane], transfer);
    addresses.overhanging |= u64{over} << lane;
    pointers[lane] =
        map_checked(wave, addresses.at[lane], {transfer.direction, over ? 1 : transfer.bytes}, lane);
  });
}

bool map_lds(Wave& wave, LaneAddresses& addresses, Transfer transfer, u32 part, LanePointers& pointers) {
  std::byte* idle = nowhere(wave, transfer.direction);
  const u64 size = wave.lds.size();
  if (size < transfer.bytes ||
      !map_within(wave, addresses, 0, size - transfer.bytes, wave.lds.data(), idle, pointers)) {
    if (straddles_lds_end(wave, addresses, transfer, part)) return false;
    u64 outside = 0;
    for_each_bit(addresses.lanes,
                 [&](u32 lane) { outside |= u64{addresses.at[lane] + transfer.bytes > size} << lane; });
    addresses.lanes &= ~outside;
    addresses.dropped |= outside;
    map_within(wave, addresses, 0, size, wave.lds.data(), idle, pointers);
  }
  notify(wave, Space::lds, addresses, transfer);
  return true;
}

void map_scratch(Wave& wave, const LaneAddresses& addresses, Transfer transfer, LanePointers& pointers) {
  notify(wave, Space::scratch, addresses, transfer);
  pointers.fill(nowhere(wave, transfer.direction));
  for_each_bit(addresses.lanes, [&](u32 lane) {
    const u64 offset = addresses.at[lane];
    if (offset > wave.scratch_bytes || transfer.bytes > wave.scratch_bytes - offset) {
      throw BoundsFault(fmt::format(
          "memory fault: lane {} {} {} bytes at byte {} of its scratch memory, which has {} bytes", lane,
          verb_of(transfer.direction), transfer.bytes, static_cast<i64>(offset), wave.scratch_bytes));
    }
    pointers[lane] = wave.scratch + u64{lane} * wave.scratch_bytes + offset;
  });
}

bool map_flat(Wave& wave, LaneAddresses& addresses, Transfer transfer, FlatRules rules,
              LanePointers& pointers) {
  u64 shared = 0;
  u64 own = 0;
  const u64 scratch = rules.wide ? flat_scratch_base(wave) : aperture::kPrivate;
  for_each_bit(addresses.lanes, [&](u32 lane) {
    const u64 window = (addresses.at[lane] - rules.late_offset) & ~low_bits(32);
    const bool is_own = window == (scratch | (rules.wide ? u64{lane} << aperture::kPrivateLaneShift : 0));
    if (rules.wide && !is_own && window / aperture::kPrivate == 1)
      throw Unsupported("an access to another work-item's scratch memory is not modelled");
    shared |= u64{window == aperture::kShared} << lane;
    own |= u64{is_own} << lane;
    if (!bit(shared | own, lane)) addresses.at[lane] -= rules.ignored_by_global;
  });
  if ((shared | own) == 0) {
    map_global(wave, addresses, transfer, pointers);
    return true;
  }
  if (own != 0 && transfer.direction == Direction::atomic && transfer.bytes == 8)
    throw Fault("memory fault: a 64-bit atomic cannot update scratch memory");

  LaneAddresses in_scratch{.lanes = own};
  LaneAddresses in_lds{.lanes = shared};
  u64 wrapped = 0;
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    in_scratch.at[lane] = low_word(addresses.at[lane]);
    in_lds.at[lane] = in_scratch.at[lane] & rules.lds_mask;
    wrapped |= u64{in_lds.at[lane] != in_scratch.at[lane]} << lane;
  }
  if (straddles_lds_end(wave, in_lds, transfer, 4)) return false;
  LaneAddresses in_global = addresses;
  in_global.lanes &= ~(shared | own);
  map_global(wave, in_global, transfer, pointers);
  addresses.overhanging = in_global.overhanging;
  LanePointers local;
  const auto take = [&](u32 lane) { pointers[lane] = local[lane]; };
  if (own != 0) {
    map_scratch(wave, in_scratch, transfer, local);
    for_each_bit(own, take);
  }
  // An address that wraps was outside the LDS all the same, which the checks must hear.
  if ((wrapped & shared) != 0)
    notify(wave, Space::lds, {.at = in_scratch.at, .dropped = wrapped & shared}, transfer);
  if (shared != 0) {
    map_lds(wave, in_lds, transfer, 4, local);
    for_each_bit(shared, take);
  }
  return true;
}

std::byte* find_global_range(const Wave& wave, u64 address, u64 bytes, Direction direction) {
  const Region* region = wave.memory->region_before(address);
  if (region == nullptr || region->pager != nullptr) return nullptr;
  const u64 size = usable_size(*region, direction);
  if (bytes > size || address - region->base > size - bytes) return nullptr;
  if (logs_undo(*region, direction)) {
    // Most of a long range lies between its lanes, and is not written.
    constexpr u64 kLongRange = 1 << 18;
    if (bytes > kLongRange) return nullptr;
    region->undo_log->touch(address - region->base, bytes);
  }
  return region->host + (address - region->base);
}

std::byte* map_global_range(Wave& wave, u64 address, u32 bytes, Direction direction) {
  if (wave.listener != nullptr)
    wave.listener->on_access(wave, {Space::global, direction, bytes, 1, 0, {&address, 1}});
  return map_checked(wave, address, {direction, bytes}, std::nullopt);
}

}  // namespace gfxsim::isa
