#include "sim/check/global_accesses.h"

namespace gfxsim::check {
namespace {

using isa::Direction;

/// For one workgroup: 64 MiB.
constexpr std::size_t kMostRanges = 1 << 22;

}  // namespace

GlobalAccesses::GlobalAccesses(const LaunchContext& launch, bool communicates, Clocks& clocks, Log& log)
    : launch_(launch),
      communicates_(communicates),
      clocks_(clocks),
      log_(log),
      waves_(launch.dispatch().waves_per_workgroup()) {}

GlobalAccess GlobalAccesses::stamp(u32 wave, const Op& op, Direction direction) {
  GlobalAccess access{&op, log_.workgroup(), static_cast<u8>(wave), direction, op.has_device_scope};
  if (!communicates_) return access;
  WaveState& state = waves_[wave];
  access.follows_fence = state.has_fenced;
  Progress& progress = clocks_.own(wave);
  access.time = ++progress.counts[Progress::kAccesses];
  access.completed = state.stores.complete_until(progress, access.time - 1);
  if (direction == Direction::load) {
    access.is_fresh |= std::exchange(state.has_invalidated, false);
  } else {
    state.stores.add(progress, op, access.time);
  }
  if (!state.snapshot) state.snapshot = std::make_shared<const Clock>(clocks_.of(wave));
  access.clock = state.snapshot;
  return access;
}

/// Without communication, time does not matter, and one record serves all of an instruction's accesses.
u32 GlobalAccesses::index_for(u32 wave, const Op& op, const isa::MemoryAccess& access) {
  const u32 next = low_word(batch_.accesses.size());
  if (!communicates_) {
    if (const auto [known, is_new] = indexes_.try_emplace({&op, wave}, next); !is_new) return known->second;
  }
  bool one_address = communicates_ && access.bytes <= 16;
  for_each_bit(one_address ? access.lanes : 0, [&](u32 lane) {
    one_address &= access.addresses[lane] == access.addresses[std::countr_zero(access.lanes)];
  });
  batch_.accesses.emplace_back(stamp(wave, op, access.direction)).one_address = one_address;
  return next;
}

std::span<const AccessBatch::Range> GlobalAccesses::record(const isa::Wave& wave, const Op& op,
                                                           const isa::MemoryAccess& access) {
  if (batch_.ranges.size() > kMostRanges) {
    log_.add(kTooManyAccesses, 1, [&] {
      return Sighting{
          op.instruction, wave.index, std::nullopt,
          "a workgroup makes too many accesses to global memory for its later ones to be compared"};
    });
    return {};
  }
  if (batch_.ranges.empty()) read_ranges_ = 0;
  const std::size_t first = batch_.ranges.size();
  const isa::Region* region = nullptr;
  std::optional<u32> index;
  const auto add = [&](u32 lane, u32 bytes) {
    const u64 address = access.addresses[lane];
    if (region == nullptr || address - region->base >= region->size) region = launch_.region_at(address);
    if (region == nullptr || !region->writable || address - region->base + bytes > region->size ||
        region->is_internal)
      return;
    if (batch_.ranges.size() > first) {
      AccessBatch::Range& last = batch_.ranges.back();
      if (address - last.begin <= last.bytes) {
        last.bytes = std::max(last.bytes, low_word(address - last.begin) + bytes);
        return;
      }
    }
    if (!index) index = index_for(wave.index, op, access);
    batch_.ranges.push_back({address, bytes, *index, lane});
  };
  if (const std::optional<u32> bytes = launch_.contiguous_bytes(access)) {
    add(0, *bytes);
  } else {
    for_each_bit(access.lanes, [&](u32 lane) { add(lane, access.bytes); });
  }
  return std::span(batch_.ranges).subspan(first);
}

void GlobalAccesses::read_stored_bytes() {
  const isa::Region* region = nullptr;
  for (; read_ranges_ < batch_.ranges.size(); ++read_ranges_) {
    const AccessBatch::Range& range = batch_.ranges[read_ranges_];
    if (batch_.accesses[range.access].direction != Direction::store) continue;
    if (region == nullptr || range.begin - region->base >= region->size)
      region = launch_.region_at(range.begin);
    const std::byte* bytes = region->host + (range.begin - region->base);
    batch_.stored.insert(batch_.stored.end(), bytes, bytes + range.bytes);
  }
}

void GlobalAccesses::write_back(u32 wave) {
  for (Progress& known : clocks_.of(wave))
    known.counts[Progress::kWrittenBack] = known.counts[Progress::kAccesses];
  on_learning(wave);
}

void GlobalAccesses::invalidate(u32 wave) {
  for (Progress& known : clocks_.of(wave))
    known.counts[Progress::kInvalidated] = known.counts[Progress::kAcquired];
  waves_[wave].has_invalidated = true;
  waves_[wave].has_fenced = true;
  on_learning(wave);
}

}  // namespace gfxsim::check
