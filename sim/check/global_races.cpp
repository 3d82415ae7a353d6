#include "sim/check/global_races.h"

#include <fmt/format.h>

#include <cstring>
#include <unordered_set>

namespace gfxsim::check {
namespace {

using isa::Direction;
using isa::Feature;

const Rule kUnorderedWorkgroups("unordered-workgroups", FindingKind::race);
const Rule kPublishedEarly("published-early", FindingKind::race);
const Rule kPublishedWithoutScope("published-without-scope", FindingKind::race);
const Rule kReadWithoutScope("read-without-scope", FindingKind::race);
const Rule kFirstReadWithoutScope("first-read-without-scope", FindingKind::race, Severity::note);
const Rule kSameValueStores("same-value-stores", FindingKind::race, Severity::note);

/// Bounds the memory of a kernel that polls or streams for long: about 0.5 GiB.
constexpr std::size_t kMostAccesses = 1 << 23;

/// Whether the two are a flag's write and its read, which are meant to meet in any order.
bool is_flag(const GlobalAccess& write, const GlobalAccess& read) {
  if (write.direction == Direction::load || read.direction == Direction::store) return false;
  if (!write.op->has_device_scope || !read.is_fresh || read.op->writes.empty()) return false;
  return write.one_address || read.op->decides;
}

/// A compare-and-swap loop starts from a plain load, and tries again if that was stale.
bool seeds_swap(const GlobalAccess& load, const GlobalAccess& atomic) {
  return load.direction == Direction::load && atomic.op->instruction->is(isa::trait::kCompareSwap);
}

/// Two loads never clash. Nor do two atomics, but where workgroups communicate they may be a flag's.
bool can_matter(Slot slot, const GlobalAccess& access) {
  if (access.direction == Direction::load) return slot != Slot::load && slot != Slot::repeated;
  if (access.direction == Direction::store) return true;
  return slot == Slot::atomic ? access.clock != nullptr : slot != Slot::superseded;
}

struct ScopeFixes {
  const char* publish;
  const char* read;
};

ScopeFixes scope_fixes(const isa::Target& target) {
  if (target.has(Feature::split_counters)) {
    return {"store with scope:SCOPE_DEV, or put `global_wb scope:SCOPE_DEV` and a wait before the flag",
            "load with scope:SCOPE_DEV, or put `global_inv scope:SCOPE_DEV` after reading the flag"};
  }
  if (target.has(Feature::store_counter))
    return {"", "load with glc dlc, or put `buffer_gl1_inv` and `buffer_gl0_inv` after reading the flag"};
  if (target.has(Feature::several_l2s)) {
    return {"store with sc1, or put `buffer_wbl2 sc1` and a wait before the flag",
            "load with sc1, or put `buffer_inv sc1` after reading the flag"};
  }
  return {"", "load with glc, or put `buffer_wbinvl1_vol` after reading the flag"};
}

}  // namespace

u32 GlobalRaces::take(AccessBatch& batch, Log& log) {
  const AccessBatch taken = std::exchange(batch, {});
  if (accesses_.size() > kMostAccesses && !taken.accesses.empty()) {
    log.add(kTooManyAccesses, 2, [&] {
      return Sighting{
          taken.accesses[0].op->instruction, taken.accesses[0].wave, std::nullopt,
          "the launch makes too many accesses to global memory for its later ones to be compared"};
    });
    return 0;
  }
  const auto first = static_cast<AccessId>(accesses_.size());
  accesses_.insert(accesses_.end(), taken.accesses.begin(), taken.accesses.end());
  const std::byte* stored = taken.stored.data();
  u32 acquired = 0;
  for (const AccessBatch::Range& range : taken.ranges) {
    const bool stores = taken.accesses[range.access].direction == Direction::store;
    // A store that faulted has no bytes.
    if (stores && std::cmp_greater(range.bytes, taken.stored.data() + taken.stored.size() - stored)) break;
    Visit visit{first + range.access, range.lane, log};
    for (u64 at = range.begin, end = at + range.bytes; at < end;) {
      const u32 bytes = low_word(std::min(end, round_up(at + 1, HistoryPage::kBytes)) - at);
      visit_page(visit, at, bytes, stored);
      at += bytes;
      if (stores) stored += bytes;
    }
    acquired += visit.acquired;
  }
  return acquired;
}

void GlobalRaces::visit_page(Visit& visit, u64 address, u32 bytes, const std::byte* stored) {
  GlobalAccess& access = accesses_[visit.id];
  HistoryPage& page = history_.page_at(address);
  const u32 begin = address % HistoryPage::kBytes;
  const u32 size = page.align_to(begin, begin + bytes);
  const u32 first = begin >> std::countr_zero(size);
  const u32 end = (begin + bytes) >> std::countr_zero(size);
  const bool stores = access.direction == Direction::store;
  const auto repeats = [&](u32 cell) {
    const u32 skip = (cell - first) * size;
    return stores && page.get(Slot::store, cell) != 0 && page.get(Slot::atomic, cell) == 0 &&
           std::memcmp(page.stored() + begin + skip, stored + skip, size) == 0;
  };
  if (access.one_address && access.direction != Direction::load)
    access.previous =
        std::max({access.previous, page.get(Slot::store, first), page.get(Slot::atomic, first)});
  for (const Slot slot : {Slot::store, Slot::atomic, Slot::load, Slot::repeated, Slot::superseded}) {
    if (!page.has(slot) || !can_matter(slot, access)) continue;
    for (u32 cell = first; cell < end; ++cell) {
      const u32 held = page.get(slot, cell);
      if (held == 0) continue;
      const AccessId earlier = slot == Slot::repeated ? repeats_[held].store : held;
      if (earlier != visit.judged) meet(visit, earlier);
      if (!visit.verdict.rule) continue;
      if (const Harm harm = harm_to(visit, page, slot, cell, repeats(cell)); harm != Harm::none)
        report(visit, harm, earlier, address + u64{cell - first} * size);
    }
  }
  // The first load stays, and so does the first atomic unless it may be a flag's: a later one may be by the
  // very workgroup that goes on to store.
  const Slot own = slot_of(access.direction);
  for (u32 cell = first; cell < end; ++cell) {
    if (stores) {
      remember_store(visit.id, page, cell, repeats(cell));
    } else if (page.get(own, cell) == 0 || (own == Slot::atomic && access.clock)) {
      page.set(own, cell, visit.id);
    }
  }
  if (stores) std::memcpy(page.stored() + begin, stored, bytes);
  if (access.direction != Direction::load) page.outdate(begin, begin + bytes);
  if (access.direction == Direction::load && !access.is_fresh) page.cache(begin, begin + bytes);
}

void GlobalRaces::meet(Visit& visit, AccessId earlier_id) {
  const GlobalAccess& later = accesses_[visit.id];
  const GlobalAccess& earlier = accesses_[earlier_id];
  const bool acquires = later.clock && is_flag(earlier, later);
  if (acquires) visit.acquired += acquire(later.workgroup, later.wave, earlier_id);
  const bool both_atomic = earlier.direction == Direction::atomic && later.direction == Direction::atomic;
  const bool is_meant = acquires || both_atomic || earlier.workgroup == later.workgroup ||
                        (later.clock && is_flag(later, earlier)) || seeds_swap(earlier, later) ||
                        seeds_swap(later, earlier);
  visit.judged = earlier_id;
  visit.verdict = is_meant ? Verdict{} : judge(earlier, later);
}

/// Where workgroups store one value, a load that follows any of the stores gets it in every order, unless a
/// store of another value may come in between. An access that precedes them all still races with each.
GlobalRaces::Harm GlobalRaces::harm_to(Visit& visit, const HistoryPage& page, Slot slot, u32 cell,
                                       bool repeats) {
  const bool loads = accesses_[visit.id].direction == Direction::load;
  const u32 repeated = page.get(Slot::repeated, cell);
  if (slot == Slot::superseded) {
    const Direction earlier = accesses_[page.get(slot, cell)].direction;
    const bool matters =
        loads ? repeated != 0 && earlier != Direction::load : repeats && earlier != Direction::store;
    return matters ? Harm::race : Harm::none;
  }
  return repeats || (loads && slot == Slot::store && follows_one_of(visit, repeated)) ? Harm::same_value
                                                                                      : Harm::race;
}

bool GlobalRaces::follows_one_of(Visit& visit, u32 repeats) {
  if (std::exchange(visit.searched, repeats) == repeats) return visit.follows_repeat;
  const GlobalAccess& later = accesses_[visit.id];
  for (; repeats != 0; repeats = repeats_[repeats].next) {
    const GlobalAccess& store = accesses_[repeats_[repeats].store];
    if (store.workgroup == later.workgroup || !judge(store, later).rule) break;
  }
  return visit.follows_repeat = repeats != 0;
}

void GlobalRaces::remember_store(AccessId store, HistoryPage& page, u32 cell, bool repeats) {
  const GlobalAccess& access = accesses_[store];
  const AccessId last = page.get(Slot::store, cell);
  page.set(Slot::store, cell, store);
  if (repeats) {
    if (accesses_[last].workgroup == access.workgroup) return;
    // Workgroups that do not communicate are taken one after the other, so one of the others stands for all.
    const Repeat repeat{last, access.clock ? page.get(Slot::repeated, cell) : 0};
    const auto [numbered, is_new] = repeat_numbers_.try_emplace(repeat, low_word(repeats_.size()));
    if (is_new) repeats_.push_back(repeat);
    return page.set(Slot::repeated, cell, numbered->second);
  }
  const AccessId reader = std::max(page.get(Slot::load, cell), page.get(Slot::atomic, cell));
  if (reader != 0 || page.get(Slot::superseded, cell) == 0)
    page.set(Slot::superseded, cell, reader != 0 ? reader : last);
  for (const Slot slot : {Slot::load, Slot::atomic, Slot::repeated}) page.set(slot, cell, 0);
}

void GlobalRaces::report(const Visit& visit, Harm harm, AccessId earlier, u64 address) {
  Rule rule = harm == Harm::same_value ? kSameValueStores : visit.verdict.rule.value_or(kUnorderedWorkgroups);
  // A launch starts with empty caches, which Tensile's stream-K kernels count on.
  if (rule == kReadWithoutScope && !history_.page_at(address).may_be_stale(address % HistoryPage::kBytes))
    rule = kFirstReadWithoutScope;
  visit.log.add(rule, launch_.region_at(address)->base,
                [&] { return describe(rule, visit, accesses_[earlier], address); });
}

u32 GlobalRaces::acquire(u64 workgroup, u32 wave, AccessId flag) {
  std::vector<AccessId>& flags = acquired_[{workgroup, wave}];
  if (!flags.empty() && flags.back() == flag) return 0;
  flags.push_back(flag);
  return 1;
}

/// `count` says which of the acquired flags are known to each wave.
GlobalRaces::Heard GlobalRaces::hear(const GlobalAccess& access, u32 count) const {
  Heard heard;
  std::unordered_set<AccessId> seen = {0};
  std::map<std::pair<u64, u32>, u32> followed;
  std::vector<AccessId> waiting;
  const auto follow = [&](const GlobalAccess& from, u32 which) {
    for (u32 wave = 0; wave < from.clock->size(); ++wave) {
      const u32 known = (*from.clock)[wave].counts[which];
      if (known == 0) continue;
      const std::vector<AccessId>& flags = acquired_.at({from.workgroup, wave});
      for (u32& next = followed[{from.workgroup, wave}]; next < known; ++next) waiting.push_back(flags[next]);
    }
  };
  follow(access, count);
  while (!waiting.empty()) {
    const AccessId id = waiting.back();
    waiting.pop_back();
    if (!seen.insert(id).second) continue;
    const GlobalAccess& flag = accesses_[id];
    heard.emplace(flag.workgroup, id);
    waiting.push_back(flag.previous);
    follow(flag, Progress::kAcquired);
  }
  return heard;
}

GlobalRaces::Verdict GlobalRaces::judge(const GlobalAccess& earlier, const GlobalAccess& later) {
  Verdict verdict{kUnorderedWorkgroups};
  if (!later.clock) return verdict;
  if (hearing_.clock != later.clock)
    hearing_ = {later.clock, hear(later, Progress::kAcquired), hear(later, Progress::kInvalidated)};
  // Of the flags that follow the earlier access, the one that does most for it counts.
  int best = 0;
  const auto consider = [&](const Heard& heard, bool is_invalidated) {
    for (auto [each, end] = heard.equal_range(earlier.workgroup); each != end; ++each) {
      const GlobalAccess& flag = accesses_[each->second];
      const Progress& known = (*flag.clock)[earlier.wave];
      const bool same_wave = flag.wave == earlier.wave;
      if ((same_wave ? flag.time : known.counts[Progress::kAccesses]) < earlier.time) continue;
      const bool wrote = earlier.direction != Direction::load;
      // A compute unit keeps its waves' stores in order, so the flag's wave can wait for them all.
      const std::array<std::pair<bool, Rule>, 3> demands = {{
          {!wrote || !same_wave || flag.completed >= earlier.time || &flag == &earlier, kPublishedEarly},
          {!wrote || earlier.op->has_device_scope || known.counts[Progress::kWrittenBack] >= earlier.time,
           kPublishedWithoutScope},
          {!wrote || later.direction != Direction::load || later.is_fresh || is_invalidated,
           kReadWithoutScope},
      }};
      const auto* unmet = std::ranges::find(demands, false, &std::pair<bool, Rule>::first);
      const int met = 1 + static_cast<int>(unmet - demands.begin());
      if (met < best || (met == best && each->second > verdict.flag)) continue;
      best = met;
      verdict = {unmet == demands.end() ? std::nullopt : std::optional(unmet->second), each->second};
    }
  };
  consider(hearing_.all, false);
  consider(hearing_.before_invalidating, true);
  return verdict;
}

Sighting GlobalRaces::describe(Rule rule, const Visit& visit, const GlobalAccess& earlier,
                               u64 address) const {
  const GlobalAccess& later = accesses_[visit.id];
  const isa::Region& region = *launch_.region_at(address);
  const std::string other =
      fmt::format("workgroup ({})", fmt::join(launch_.dispatch().position_of(earlier.workgroup), ", "));
  const ScopeFixes fixes = scope_fixes(*launch_.shape().target);
  Sighting sighting{later.op->instruction,
                    later.wave,
                    visit.lane,
                    fmt::format("this {} byte {} of {}, which {} {}", verb_of(later.direction),
                                address - region.base, region.name, other, verb_of(earlier.direction)),
                    "",
                    earlier.op->instruction,
                    fmt::format("{} {} it at", other, verb_of(earlier.direction))};
  if (rule == kSameValueStores) {
    sighting.message += " with the same value";
  } else if (rule == kUnorderedWorkgroups) {
    sighting.message += ", and nothing orders the two";
    sighting.fix =
        "give each workgroup bytes of its own, use atomics, or order them with a flag that is stored and "
        "loaded at device scope";
  } else if (rule == kPublishedEarly) {
    const isa::Instruction& flag = *accesses_[visit.verdict.flag].op->instruction;
    sighting.message += fmt::format(" and then announces by `{}` without waiting for the store", flag.text);
    sighting.fix =
        fmt::format("put `{}` before the flag is written",
                    isa::wait_text(kQueues[earlier.op->queues.front()].counter, 0, *launch_.shape().target));
  } else if (rule == kPublishedWithoutScope) {
    sighting.message += " and announces while it may lie in its own chiplet's L2";
    sighting.fix = fmt::format("{}; in HIP, __threadfence() or a release at agent scope", fixes.publish);
  } else {
    sighting.message +=
        rule == kReadWithoutScope
            ? ", and may get a stale copy from its cache"
            : ", without device scope; that works only because nothing loaded the line before";
    sighting.fix = fmt::format("{}; in HIP, __threadfence() or an acquire at agent scope", fixes.read);
  }
  return sighting;
}

void GlobalRaces::signal_cluster(GlobalAccess signal) {
  const u64 cluster = signal.workgroup / launch_.dispatch().cluster_size();
  signal.previous = std::exchange(cluster_signals_[cluster], static_cast<AccessId>(accesses_.size()));
  accesses_.push_back(std::move(signal));
}

u32 GlobalRaces::pass_cluster(u64 workgroup, u32 wave) {
  return acquire(workgroup, wave, cluster_signals_[workgroup / launch_.dispatch().cluster_size()]);
}

void GlobalRaces::signal_globally(GlobalAccess signal) {
  signal.previous = global_signals_.empty() ? 0 : global_signals_.back();
  global_signals_.push_back(static_cast<AccessId>(accesses_.size()));
  accesses_.push_back(std::move(signal));
}

u32 GlobalRaces::pass_globally(u64 workgroup, u32 wave, u64 releaser) {
  return acquire(workgroup, wave, global_signals_.at(releaser));
}

}  // namespace gfxsim::check
