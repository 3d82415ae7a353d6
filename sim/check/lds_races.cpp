#include "sim/check/lds_races.h"

#include <fmt/format.h>

#include "sim/check/shadow_execution.h"

namespace gfxsim::check {
namespace {

using isa::Direction;

const Rule kLdsInFlight("lds-in-flight", FindingKind::wait);
const Rule kPendingAtBarrier("pending-at-barrier", FindingKind::race);
const Rule kStorePendingAtBarrier("store-pending-at-barrier", FindingKind::race, Severity::note);
const Rule kUnorderedLdsStores("unordered-lds-stores", FindingKind::race, Severity::note);
const Rule kRacedValueUsed("raced-value-used", FindingKind::race);
const Rule kLdsFlag("lds-flag", FindingKind::race, Severity::suspicion);

/// tests/conformance/README.md has the evidence.
constexpr const char* kPingPongFix =
    ". The waves run a barrier apart, as in a ping-pong schedule. Triton 3.6 makes such schedules with "
    "races, "
    "which have given wrong results on an MI300X: in Triton, set TRITON_HIP_USE_BLOCK_PINGPONG=0, or choose "
    "other block sizes, num_warps or num_stages";

u32 first_byte(const std::vector<Line>& lines) {
  return lines[0].index * 64 + std::countr_zero(lines[0].bytes);
}

template <class Visit>
void for_each_byte(const std::vector<Line>& lines, Visit visit) {
  for (const Line& line : lines) for_each_bit(line.bytes, [&](u32 low) { visit(line.index * 64 + low); });
}

std::optional<u32> lane_at(const isa::MemoryAccess& access, u32 address) {
  u64 lanes = 0;
  for_each_bit(access.lanes,
               [&](u32 lane) { lanes |= u64{address - access.addresses[lane] < access.bytes} << lane; });
  return access.addresses.size() == 1 ? std::nullopt : first_lane(lanes);
}

}  // namespace

LdsRaces::LdsRaces(const isa::Target& target, Footprints& footprints, Clocks& clocks,
                   std::span<PendingReads> pending_reads, Log& log)
    : target_(target),
      footprints_(footprints),
      clocks_(clocks),
      pending_reads_(pending_reads),
      log_(log),
      latest_(footprints.size()),
      details_(footprints.size()) {}

Footprint& LdsRaces::access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
                            const InFlight& in_flight) {
  const Clock& clock = clocks_.of(wave.index);
  if (footprints_.is_full() && contested_.empty()) make_room(low_word(clock.size()));
  Footprint& footprint = footprints_.find(wave.index, op, access);
  if (footprint.id == latest_.size()) {
    latest_.emplace_back();
    details_.emplace_back();
  }
  const auto* counts = reinterpret_cast<const u32*>(clock.data());
  if (access.direction != Direction::load || !knows_all_writes(wave.index)) {
    bool clashes = false;
    for (const u32 rival : footprint.rivals) clashes |= counts[latest_[rival].count] < latest_[rival].number;
    if (clashes) examine(wave, op, footprint, access, in_flight);
  }
  const bool is_atomic = access.direction == Direction::atomic;
  if (footprint.flag && (op.decides || (is_atomic && !op.writes.empty())))
    clocks_.acquire(wave.index, *footprint.flag);
  latest_[footprint.id] = {clock[wave.index].issued(footprint.queue),
                           wave.index * Progress::kCounts + footprint.queue};
  details_[footprint.id] = {&op};
  if (access.direction != Direction::load) note_write(latest_[footprint.id]);
  if (footprint.flag && access.direction != Direction::load)
    clocks_.release(wave.index, *footprint.flag, footprint.queue);
  return footprint;
}

void LdsRaces::note_write(Latest write) {
  const auto known = std::ranges::find(last_writes_, write.count, &Latest::count);
  (known != last_writes_.end() ? *known : last_writes_.emplace_back()) = write;
  informed_waves_ = 0;
}

/// Then its loads need not look at their rivals, which is usual between two barriers.
bool LdsRaces::knows_all_writes(u32 wave) {
  if (bit(informed_waves_, wave)) return true;
  const auto* counts = reinterpret_cast<const u32*>(clocks_.of(wave).data());
  const bool knows = std::ranges::all_of(
      last_writes_, [&](const Latest& write) { return counts[write.count] >= write.number; });
  informed_waves_ |= u64{knows} << wave;
  return knows;
}

void LdsRaces::examine(const isa::Wave& wave, const Op& op, const Footprint& footprint,
                       const isa::MemoryAccess& access, const InFlight& in_flight) {
  const Clock& clock = clocks_.of(wave.index);
  std::vector<u32> rivals;
  for (const u32 id : footprint.rivals) {
    const Footprint& rival = footprints_[id];
    if (clock[rival.wave].retired(rival.queue) >= latest_[id].number) continue;
    // An instruction does not race with itself, nor a load with a store of what its own wave stored.
    if (rival.wave == wave.index && details_[id].op == &op &&
        clock[wave.index].issued(rival.queue) == latest_[id].number)
      continue;
    if (access.direction == Direction::load && bit(details_[id].also_stored_by, wave.index)) continue;
    rivals.push_back(id);
  }
  // Footprints are numbered as the thread met them, and findings must not depend on that. Stores
  // come first, since a load is safe from a store of what its own wave had stored.
  std::ranges::sort(rivals, {}, [&](u32 id) {
    return std::tuple(footprints_[id].direction != Direction::store, footprints_[id].wave,
                      footprints_[id].queue, ~latest_[id].number, first_byte(footprints_[id].lines));
  });
  for (const u32 id : rivals) {
    const Footprint& rival = footprints_[id];
    Clash clash{id, latest_[id].number, details_[id].op, std::nullopt, overlap(footprint, rival)};
    clash.lane = lane_at(access, first_byte(clash.lines));
    std::string wait = rival.wave == wave.index ? in_flight.fix(rival.queue, clash.number) : "";
    if (access.direction != Direction::store) {
      report(log_, op, footprint, clash, wait);
      return;
    }
    std::vector<std::byte> before;
    for_each_byte(clash.lines, [&](u32 address) { before.push_back(wave.lds[address]); });
    contested_.push_back({footprint.id, std::move(clash), std::move(wait), std::move(before)});
  }
}

void LdsRaces::judge_stores(const isa::Wave& wave, const Op& op, ShadowExecution* shadow) {
  bool reported = false;

  for (const Contested& store : std::exchange(contested_, {})) {
    const Footprint& footprint = footprints_[store.footprint];
    const Footprint& rival = footprints_[store.clash.rival];
    std::vector<std::pair<u32, std::byte>> changed;
    auto before = store.before.begin();
    for_each_byte(store.clash.lines, [&](u32 address) {
      if (const std::byte old = *before++; old != wave.lds[address]) changed.emplace_back(address, old);
    });
    const bool repeats = changed.empty() && rival.wave != wave.index;
    if (repeats && bit(details_[footprint.id].also_stored_by, rival.wave) &&
        rival.direction == Direction::load)
      continue;
    if (repeats && rival.direction == Direction::store) {
      details_[rival.id].also_stored_by |= u64{1} << wave.index;
      details_[footprint.id].also_stored_by |= u64{1} << rival.wave;
    } else if (rival.direction == Direction::store && rival.wave != wave.index) {
      // Idle lanes are often parked on bytes that nobody reads, so this is a fault only if the value is used.
      const auto sighting = [&] { return describe(op, footprint, store.clash); };
      log_.add(kUnorderedLdsStores, interval(wave.index), sighting);
      if (shadow != nullptr) shadow->taint_lds(changed, shadow->origin(kRacedValueUsed, op, sighting));
    } else if ((!changed.empty() || rival.direction != Direction::store) &&
               !waits_for_use(op, footprint, store.clash) && !std::exchange(reported, true)) {
      report(log_, op, footprint, store.clash, store.wait);
    }
  }
}

/// All races between two barriers have one cause.
u64 LdsRaces::interval(u32 wave) const {
  const Op* barrier = clocks_.last_barrier(wave);
  return barrier == nullptr ? 0 : barrier->instruction->pc;
}

Sighting LdsRaces::describe(const Op& op, const Footprint& footprint, const Clash& clash) const {
  const Footprint& rival = footprints_[clash.rival];
  const u32 issued = clocks_.of(footprint.wave)[rival.wave].issued(rival.queue);
  const std::string start = fmt::format("wave {} {} LDS byte {}", footprint.wave,
                                        verb_of(footprint.direction), first_byte(clash.lines));
  Sighting sighting{op.instruction,
                    footprint.wave,
                    clash.lane,
                    "",
                    "",
                    clash.op->instruction,
                    fmt::format("wave {} {} it at", rival.wave, verb_of(rival.direction))};
  if (issued < clash.number) {
    sighting.message = fmt::format("{}, and wave {} {} it with no barrier between them", start, rival.wave,
                                   verb_of(rival.direction));
    sighting.fix = "put a barrier between the two, with a wait for the earlier access before it";
  } else if (rival.wave == footprint.wave) {
    sighting.message = fmt::format("{} while its own copy {} that byte is in flight", start,
                                   rival.direction == Direction::load ? "from" : "to");
  } else {
    sighting.message =
        fmt::format("{} while wave {}'s access to it may be in flight: a barrier does not wait for that",
                    start, rival.wave);
    sighting.fix = fmt::format("`{}` before wave {}'s barrier would have been enough",
                               sufficient_wait(rival.queue, issued - clash.number, target_), rival.wave);
  }
  if (clocks_.are_staggered() && rival.wave != footprint.wave) sighting.fix += kPingPongFix;
  return sighting;
}

/// If the store races with a read that was pending at a barrier and has not been used, holds the finding back
/// until it is.
bool LdsRaces::waits_for_use(const Op& op, const Footprint& store, const Clash& clash) {
  const Footprint& rival = footprints_[clash.rival];
  const u32 issued = clocks_.of(store.wave)[rival.wave].issued(rival.queue);
  if (rival.direction != Direction::load || rival.queue != kLdsQueue || rival.wave == store.wave ||
      issued < clash.number)
    return false;
  Log* held = pending_reads_[rival.wave].if_used(issued);
  if (held != nullptr) report(*held, op, store, clash, "");
  return held != nullptr;
}

void LdsRaces::report(Log& log, const Op& op, const Footprint& footprint, const Clash& clash,
                      const std::string& own_wait) {
  const Footprint& rival = footprints_[clash.rival];
  const u32 issued = clocks_.of(footprint.wave)[rival.wave].issued(rival.queue);
  const bool has_barrier = issued >= clash.number;
  const bool is_flag = footprint.flag && rival.flag && (op.decides || clash.op->decides);
  // An atomic that a loop polls is how barriers in LDS work.
  if (is_flag && (footprint.direction == Direction::atomic || rival.direction == Direction::atomic)) return;
  const Rule rule = is_flag         ? kLdsFlag
                    : !has_barrier  ? kMissingBarrier
                    : rival.is_copy ? kLdsInFlight
                    : rival.direction == Direction::store && target_.has(isa::Feature::ordered_lds_stores)
                        ? kStorePendingAtBarrier
                        : kPendingAtBarrier;
  const auto sighting = [&] {
    Sighting described = describe(op, footprint, clash);
    if (!own_wait.empty()) described.fix = own_wait;
    return described;
  };
  // Where a wave's own wait and the others' are missing alike, the fix must come before the barrier.
  const u32 rank = has_barrier ? (issued - clash.number) + (own_wait.empty() ? 0 : 1 << 16) : 0;
  log.add(rule, interval(footprint.wave), sighting, {.rank = rank});
  // The store does come first there, so the wave's further loads need not look at it.
  if (rule == kStorePendingAtBarrier)
    clocks_.of(footprint.wave)[rival.wave].retired(rival.queue) = clash.number;
}

/// Keeps the accesses that some wave does not know to be over.
void LdsRaces::make_room(u32 waves) {
  std::vector<u32> live;
  for (u32 id = 0; id < latest_.size(); ++id) {
    const Footprint& footprint = footprints_[id];
    bool is_live = false;
    for (u32 wave = 0; wave < waves; ++wave)
      is_live |= clocks_.of(wave)[footprint.wave].retired(footprint.queue) < latest_[id].number;
    if (is_live) live.push_back(id);
  }
  if (live.size() > latest_.size() * 3 / 4) {
    log_.add(kTooManyAccesses, 0, [&] {
      return Sighting{details_[live.back()].op->instruction, footprints_[live.back()].wave, std::nullopt,
                      "there are too many different LDS accesses between two barriers to compare them all"};
    });
    live.clear();
  }
  footprints_.keep(live);
  for (u32 id = 0; id < live.size(); ++id) {
    latest_[id] = latest_[live[id]];
    details_[id] = details_[live[id]];
  }
  latest_.resize(live.size());
  details_.resize(live.size());
}

}  // namespace gfxsim::check
