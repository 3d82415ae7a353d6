#include "sim/check/wave_races.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/check/shadow_execution.h"

namespace gfxsim::check {
namespace {

using isa::Direction;

const Rule kUnorderedWaves("unordered-waves", FindingKind::race);
const Rule kGlobalStorePending("global-store-pending", FindingKind::race);
const Rule kPlainFlag("plain-flag", FindingKind::race, Severity::suspicion);

/// Lines, or an allocation's runs. Either takes up to 100 MiB.
constexpr std::size_t kMostKept = 1 << 20;

/// Visits each line's number, and its bytes that lie in the range.
template <class Visit>
void for_each_line(u64 begin, u64 bytes, Visit visit) {
  for (u64 at = begin, end = begin + bytes; at < end; at = (at | 63) + 1)
    visit(at / 64, low_bits(low_word(std::min(end - at, 64 - at % 64))) << at % 64);
}

/// Such a load is meant to meet a write in either order.
bool may_poll(const Op& op) {
  return !op.writes.empty() && (op.has_device_scope || op.instruction->direction == Direction::atomic);
}

}  // namespace

WaveRaces::WaveRaces(const LaunchContext& launch, Clocks& clocks, ShadowExecution* shadow, Log& log)
    : launch_(launch),
      clocks_(clocks),
      shadow_(shadow),
      log_(log),
      needs_waits_(launch.spans_compute_units()),
      pending_(launch.dispatch().waves_per_workgroup()) {}

WaveRaces::Buffer& WaveRaces::buffer_at(u64 address) {
  const auto holds = [&](const Buffer& buffer) {
    return address - buffer.region->base < buffer.region->size;
  };
  if (last_buffer_ != nullptr && holds(*last_buffer_)) return *last_buffer_;
  const auto known = std::ranges::find_if(buffers_, holds);
  return *(last_buffer_ =
               known != buffers_.end() ? &*known : &buffers_.emplace_back(launch_.region_at(address)));
}

WaveRaces::Uses& WaveRaces::uses_of(u64 line, const Access& access) {
  if (lines_.size() == kMostKept) {
    lines_.clear();
    log_.add(kTooManyAccesses, 3, [&] {
      return Sighting{
          access.op->instruction, access.wave, std::nullopt,
          "a workgroup writes too much global memory for all of its waves' accesses to be compared"};
    });
  }
  return lines_[line];
}

WaveRaces::Order WaveRaces::order(const Access& earlier, u32 wave) {
  const Progress& known = clocks_.of(wave)[earlier.wave];
  if (earlier.wave == wave) return Order::complete;
  if (known.counts[Progress::kWaveAccesses] < earlier.time) return Order::none;
  const bool is_pending = needs_waits_ && earlier.direction != Direction::load &&
                          known.counts[Progress::kWaveStoresDone] < earlier.time;
  return is_pending ? Order::pending : Order::complete;
}

bool WaveRaces::is_known_to_all(const Access& access) {
  for (u32 wave = 0; wave < pending_.size(); ++wave) {
    if (order(access, wave) != Order::complete) return false;
  }
  return true;
}

void WaveRaces::signal(u32 wave) {
  Progress& progress = clocks_.own(wave);
  progress.counts[Progress::kWaveStoresDone] =
      pending_[wave].complete_until(progress, progress.counts[Progress::kWaveAccesses]);
  if (wave != 0) return;
  for (Buffer& buffer : buffers_) {
    // An instruction's runs are together.
    for (std::optional<Access> known; !buffer.runs.empty(); buffer.runs.pop_front()) {
      const Access& first = buffer.runs.front().access;
      if ((!known || known->time != first.time || known->wave != first.wave) && !is_known_to_all(first))
        break;
      known = first;
    }
  }
}

/// Returns false if another wave has used the bytes in a way that could clash.
bool WaveRaces::claim(const Run& run) {
  constexpr u8 kSeveralLoaders = 0x7f;
  constexpr u8 kOnlyAtomics = 0x7e;
  constexpr u8 kStored = 0x80;
  const u8 own = run.access.wave + 1;
  const Direction direction = run.access.direction;
  const bool only_adds = direction == Direction::atomic && run.access.op->writes.empty();
  bool is_free = owners_.size() < kMostKept;
  const auto claim_pair = [&](u8& owner) {
    const bool is_own = owner == 0 || (owner & ~kStored) == own;
    if (only_adds) {
      is_free &= owner == 0 || owner == kOnlyAtomics;
      owner = kOnlyAtomics;
    } else if (direction == Direction::load) {
      is_free &= is_own || (owner < kStored && owner != kOnlyAtomics);
      owner = is_own ? owner | own : kSeveralLoaders;
    } else {
      is_free &= is_own;
      owner = own | kStored;
    }
  };
  for (u64 at = run.begin, end = at + run.bytes; is_free && at < end; at = (at | 63) + 1) {
    Owners& owners = owners_[at / 64];
    if (at % 64 == 0 && end - at >= 64 &&
        std::ranges::all_of(owners, [&](u8 owner) { return owner == owners[0]; })) {
      claim_pair(owners[0]);
      owners.fill(owners[0]);
      continue;
    }
    for (u8& owner :
         std::span(owners).subspan(at % 64 / 2, (std::min(end - at, 64 - at % 64) + at % 2 + 1) / 2))
      claim_pair(owner);
  }
  return is_free;
}

bool WaveRaces::stays_uncontested(Buffer& buffer, const Run& run) {
  if (run.access.direction != Direction::load && !std::exchange(buffer.is_written, true)) {
    for (const Run& earlier : buffer.runs) claim(earlier);
  }
  if (!buffer.is_written || claim(run)) {
    if (buffer.runs.size() == kMostKept) buffer.runs.pop_front();
    buffer.runs.push_back(run);
    return true;
  }
  for (buffer.is_contested = true; !buffer.runs.empty(); buffer.runs.pop_front()) {
    const Run& earlier = buffer.runs.front();
    for_each_line(earlier.begin, earlier.bytes,
                  [&](u64 line, u64 bytes) { remember(uses_of(line, run.access), earlier.access, bytes); });
  }
  return false;
}

void WaveRaces::access(const isa::Wave& wave, const Op& op, const isa::MemoryAccess& access,
                       std::span<const AccessBatch::Range> ranges) {
  Progress& progress = clocks_.own(wave.index);
  const Access now{&op, ++progress.counts[Progress::kWaveAccesses], static_cast<u8>(wave.index),
                   access.direction};
  if (needs_waits_ && access.direction != Direction::load) pending_[wave.index].add(progress, op, now.time);
  for (const AccessBatch::Range& range : ranges) {
    const Run run{now, range.begin, range.bytes, range.lane};
    Buffer& buffer = buffer_at(run.begin);
    if (!buffer.is_contested && stays_uncontested(buffer, run)) continue;
    if (access.direction == Direction::load) {
      load(run, access);
    } else {
      stores_.push_back(run);
      const u64 offset = run.begin - buffer.region->base;
      if (buffer.region->pager != nullptr) buffer.region->pager->touch(offset, run.bytes);
      before_.insert(before_.end(), buffer.region->host + offset, buffer.region->host + offset + run.bytes);
    }
  }
}

/// A wave's later access of one kind stands for its earlier ones.
void WaveRaces::remember(Uses& uses, const Access& access, u64 bytes) {
  for (Use& use : uses) {
    if (use.access.wave != access.wave || use.access.direction != access.direction) continue;
    if (use.access.time == access.time) bytes |= use.bytes;
    use.bytes &= ~bytes;
  }
  llvm::erase_if(uses, [](const Use& use) { return use.bytes == 0; });
  if (bytes != 0) uses.push_back({access, bytes});
}

/// Whether the two are a flag's write and its read. The reader then knows what the writer had done.
bool WaveRaces::synchronises(const Access& earlier, const Access& later, u64 address) {
  const bool both_atomic = earlier.direction == Direction::atomic && later.direction == Direction::atomic;
  const auto is_swap = [](const Access& each) { return each.op->instruction->is(isa::trait::kCompareSwap); };
  // A compare-and-swap loop starts from a plain load, and tries again if that was stale.
  if ((is_swap(earlier) && later.direction == Direction::load) ||
      (is_swap(later) && earlier.direction == Direction::load))
    return true;
  const auto is_flag_read = [](const Access& each) {
    return each.direction == Direction::load ? may_poll(*each.op) || each.op->decides
                                             : may_poll(*each.op) && each.op->decides;
  };
  const bool hears =
      earlier.direction != Direction::load && (is_flag_read(later) || (both_atomic && may_poll(*later.op)));
  if (!hears && !is_flag_read(earlier)) return both_atomic;
  if (!may_poll(*(hears ? later : earlier).op) && (hears ? earlier : later).direction == Direction::store)
    log_.add(kPlainFlag, later.op->block_pc,
             [&] { return describe(earlier, {later, address, 0, 0}, address); });
  if (!hears) return true;
  for (const u32 count : {Progress::kWaveAccesses, Progress::kWaveStoresDone}) {
    u32& known = clocks_.of(later.wave)[earlier.wave].counts[count];
    known = std::max(known, earlier.time);
  }
  return true;
}

void WaveRaces::load(const Run& run, const isa::MemoryAccess& access) {
  for_each_line(run.begin, run.bytes, [&](u64 line, u64 bytes) {
    Uses& uses = uses_of(line, run.access);
    u64 raced = 0;
    for (const Use& use : uses) {
      const u64 common = use.bytes & bytes;
      const u64 address = line * 64 + std::countr_zero(common);
      if (common == 0 || use.access.direction == Direction::load ||
          order(use.access, run.access.wave) == Order::complete ||
          synchronises(use.access, run.access, address))
        continue;
      raced |= common;
      if (shadow_ == nullptr || run.access.op->writes.empty()) {
        report(use.access, run, address);
        continue;
      }
      // Triton's idle waves load what the others go on to store, so it is a fault only if the value is used.
      u64 lanes = 0;
      for_each_bit(access.lanes, [&](u32 lane) {
        for_each_line(access.addresses[lane], access.bytes,
                      [&](u64 own, u64 mask) { lanes |= u64{own == line && (mask & common) != 0} << lane; });
      });
      const Rule rule =
          order(use.access, run.access.wave) == Order::none ? kUnorderedWaves : kGlobalStorePending;
      shadow_->poison(0, (access.bytes + 3) / 4, lanes, shadow_->origin(rule, *run.access.op, [&] {
        return describe(use.access, run, address);
      }));
    }
    remember(uses, run.access, bytes & ~raced);
  });
}

void WaveRaces::judge_stores() {
  const std::byte* before = before_.data();
  for (const Run& run : stores_) {
    const isa::Region& region = *buffer_at(run.begin).region;
    const std::byte* now = region.host + (run.begin - region.base);
    for_each_line(run.begin, run.bytes, [&](u64 line, u64 bytes) {
      const u32 count = std::popcount(bytes);
      const bool changes = run.access.direction == Direction::atomic || std::memcmp(before, now, count) != 0;
      write(run, line, bytes,
            changes ? [&] {
              u64 changed = 0;
              for (u32 index = 0; index < count; ++index)
                changed |= u64{before[index] != now[index]} << index;
              return run.access.direction == Direction::atomic ? bytes : changed << std::countr_zero(bytes);
            }()
                    : 0);
      before += count;
      now += count;
    });
  }
  stores_.clear();
  before_.clear();
}

void WaveRaces::write(const Run& run, u64 line, u64 bytes, u64 changed) {
  const Access& access = run.access;
  Uses& uses = uses_of(line, access);
  u64 kept = changed;
  for (Use& use : uses) {
    const u64 common = use.bytes & bytes;
    if (common == 0) continue;
    const bool is_ordered = order(use.access, access.wave) == Order::complete;
    // Where a layout repeats a load, the lowest of those waves stores, and the others may have run ahead.
    const auto is_repeated = [&] {
      return use.access.direction == Direction::load && use.access.wave > access.wave &&
             std::ranges::any_of(uses, [&](const Use& own) {
               return own.access.wave == access.wave && own.access.op == use.access.op &&
                      (own.bytes & common) != 0;
             });
    };
    const u64 address = line * 64 + std::countr_zero(common & changed);
    if (!is_ordered && (common & changed) != 0 && !synchronises(use.access, access, address) &&
        !is_repeated())
      report(use.access, run, address);
    // A wave that stores the value again is safe from the other's store, and a third wave is not.
    if (access.direction == Direction::store && use.access.direction == Direction::store) {
      const u64 replaced = is_ordered ? common & changed : common;
      kept |= replaced;
      use.bytes &= ~replaced;
    }
  }
  remember(uses, access, kept);
}

Sighting WaveRaces::describe(const Access& earlier, const Run& later, u64 address) {
  const isa::Region& region = *launch_.region_at(address);
  const bool has_barrier = order(earlier, later.access.wave) == Order::pending;
  const std::string start =
      fmt::format("wave {} {} {}, and wave {} {} it", later.access.wave, verb_of(later.access.direction),
                  region.describe(address - region.base), earlier.wave, verb_of(earlier.direction));
  return {
      later.access.op->instruction,
      later.access.wave,
      later.lane,
      start +
          (has_barrier
               ? " without waiting for that before the barrier; in WGP mode the two may have different caches"
               : " with no barrier between them"),
      has_barrier ? fmt::format("put `{}` before the barrier",
                                isa::wait_text(kQueues[earlier.op->queues.front()].counter, 0,
                                               *launch_.shape().target))
                  : "put a barrier between the two, with a wait for the earlier access before it",
      earlier.op->instruction,
      fmt::format("wave {} {} it at", earlier.wave, verb_of(earlier.direction))};
}

void WaveRaces::report(const Access& earlier, const Run& later, u64 address) {
  log_.add(order(earlier, later.access.wave) == Order::none ? kUnorderedWaves : kGlobalStorePending,
           later.access.op->block_pc, [&] { return describe(earlier, later, address); });
}

}  // namespace gfxsim::check
