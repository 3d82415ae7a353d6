#include "sim/check/global_races.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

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
  // Fences around plain accesses make a flag too, as in rocBLAS's trsv.
  if (write.follows_fence && write.one_address && read.one_address && read.op->decides &&
      !write.op->instruction->cache.device_scope && write.direction == Direction::store)
    return true;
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
      const AccessId earlier = slot == Slot::repeated ? links_[held].access : held;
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
      if (page.has(Slot::later_loads) && !repeats(cell))
        meet_later_loads(visit, page.get(Slot::later_loads, cell), address + u64{cell - first} * size);
      remember_store(visit.id, page, cell, repeats(cell));
    } else if (page.get(own, cell) == 0 || (own == Slot::atomic && access.clock)) {
      page.set(own, cell, visit.id);
    } else if (own == Slot::load) {
      remember_load(visit.id, page, cell);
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
  if (acquires) visit.acquired += flag_reads_.add(later.workgroup, later.wave, earlier_id);
  const bool both_atomic = earlier.direction == Direction::atomic && later.direction == Direction::atomic;
  const bool is_meant = acquires || both_atomic || earlier.workgroup == later.workgroup ||
                        (later.clock && is_flag(later, earlier)) || seeds_swap(earlier, later) ||
                        seeds_swap(later, earlier);
  visit.judged = earlier_id;
  visit.verdict = is_meant ? Verdict{} : judge(earlier_id, later);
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
  for (; repeats != 0; repeats = links_[repeats].next) {
    const AccessId store = links_[repeats].access;
    if (accesses_[store].workgroup == later.workgroup || !judge(store, later).rule) break;
  }
  return visit.follows_repeat = repeats != 0;
}

u32 GlobalRaces::number_of(Link link) {
  if (std::exchange(last_link_, link) == link) return last_link_number_;
  const auto [numbered, is_new] = link_numbers_.try_emplace(link, low_word(links_.size()));
  if (is_new) links_.push_back(link);
  return last_link_number_ = numbered->second;
}

/// A flag may put a store after the first load, and not after the others. A load that polls is not kept.
void GlobalRaces::remember_load(AccessId load, HistoryPage& page, u32 cell) {
  const GlobalAccess& access = accesses_[load];
  if (!access.clock || (access.is_fresh && access.one_address) || links_.size() > kMostAccesses) return;
  const u32 loads = page.get(Slot::later_loads, cell);
  const GlobalAccess& last = accesses_[links_[loads].access];
  const bool replaces = loads != 0 && last.workgroup == access.workgroup && last.wave == access.wave;
  page.set(Slot::later_loads, cell, number_of({load, replaces ? links_[loads].next : loads}));
}

void GlobalRaces::meet_later_loads(Visit& visit, u32 loads, u64 address) {
  if (std::exchange(visit.met_loads, loads) == loads) return;
  for (; loads != 0; loads = links_[loads].next) {
    meet(visit, links_[loads].access);
    if (visit.verdict.rule) return report(visit, Harm::race, links_[loads].access, address);
  }
}

void GlobalRaces::remember_store(AccessId store, HistoryPage& page, u32 cell, bool repeats) {
  const GlobalAccess& access = accesses_[store];
  const AccessId last = page.get(Slot::store, cell);
  page.set(Slot::store, cell, store);
  if (repeats) {
    if (accesses_[last].workgroup == access.workgroup) return;
    // Workgroups that do not communicate are taken one after the other, so one of the others stands for all.
    return page.set(Slot::repeated, cell,
                    number_of({last, access.clock ? page.get(Slot::repeated, cell) : 0}));
  }
  const AccessId reader = std::max(page.get(Slot::load, cell), page.get(Slot::atomic, cell));
  if (reader != 0 || page.get(Slot::superseded, cell) == 0)
    page.set(Slot::superseded, cell, reader != 0 ? reader : last);
  for (const Slot slot : {Slot::load, Slot::later_loads, Slot::atomic, Slot::repeated})
    page.set(slot, cell, 0);
}

void GlobalRaces::report(const Visit& visit, Harm harm, AccessId earlier, u64 address) {
  Rule rule = harm == Harm::same_value ? kSameValueStores : visit.verdict.rule.value_or(kUnorderedWorkgroups);
  // A launch starts with empty caches, which Tensile's stream-K kernels count on.
  if (rule == kReadWithoutScope && !history_.page_at(address).may_be_stale(address % HistoryPage::kBytes))
    rule = kFirstReadWithoutScope;
  visit.log.add(rule, launch_.region_at(address)->base,
                [&] { return describe(rule, visit, accesses_[earlier], address); });
}

GlobalRaces::Verdict GlobalRaces::judge(AccessId earlier_id, const GlobalAccess& later) {
  const GlobalAccess& earlier = accesses_[earlier_id];
  Verdict verdict{kUnorderedWorkgroups};
  if (!later.clock) return verdict;
  if (!hearings_ || hearings_->clock != later.clock)
    hearings_.emplace(later.clock, Hearing(flag_reads_, later, Progress::kAcquired),
                      Hearing(flag_reads_, later, Progress::kInvalidated));
  const bool wrote = earlier.direction != Direction::load;
  const bool needs_invalidation = wrote && later.direction == Direction::load && !later.is_fresh;
  // Of the flags that follow the earlier access, the one that does most for it counts.
  int best = 0;
  const auto orders = [&](bool is_invalidated, AccessId id) {
    const GlobalAccess& flag = accesses_[id];
    const Progress& known = (*flag.clock)[earlier.wave];
    const bool same_wave = flag.wave == earlier.wave;
    if ((same_wave ? flag.time : known.counts[Progress::kAccesses]) < earlier.time) return false;
    // A compute unit keeps its waves' stores in order, so the flag's wave can wait for them all.
    const std::array<std::pair<bool, Rule>, 3> demands = {{
        {!wrote || !same_wave || flag.completed >= earlier.time || id == earlier_id, kPublishedEarly},
        {!wrote || earlier.op->has_device_scope || id == earlier_id ||
             known.counts[Progress::kWrittenBack] >= earlier.time,
         kPublishedWithoutScope},
        {!needs_invalidation || is_invalidated, kReadWithoutScope},
    }};
    const auto* unmet = std::ranges::find(demands, false, &std::pair<bool, Rule>::first);
    const int met = 1 + static_cast<int>(unmet - demands.begin());
    if (met > best || (met == best && id < verdict.flag))
      verdict = {unmet == demands.end() ? std::nullopt : std::optional(unmet->second), id};
    best = std::max(best, met);
    // Without an invalidation, no further flag could do more.
    return !verdict.rule || verdict.rule == kReadWithoutScope;
  };
  if (!needs_invalidation ||
      !hearings_->before_invalidating.find(earlier.workgroup, earlier_id, std::bind_front(orders, true)))
    hearings_->all.find(earlier.workgroup, earlier_id, std::bind_front(orders, false));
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
                    fmt::format("this {} {}, which {} {}", verb_of(later.direction),
                                region.describe(address - region.base), other, verb_of(earlier.direction)),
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
    sighting.fix = fixes.publish;
  } else {
    sighting.message +=
        rule == kReadWithoutScope
            ? ", and may get a stale copy from its cache"
            : ", without device scope; that works only because nothing loaded the line before";
    sighting.fix = fixes.read;
  }
  return sighting;
}

void GlobalRaces::signal_cluster(GlobalAccess signal) {
  const u64 cluster = signal.workgroup / launch_.dispatch().cluster_size();
  signal.previous = std::exchange(cluster_signals_[cluster], static_cast<AccessId>(accesses_.size()));
  accesses_.push_back(std::move(signal));
}

u32 GlobalRaces::pass_cluster(u64 workgroup, u32 wave) {
  return flag_reads_.add(workgroup, wave, cluster_signals_[workgroup / launch_.dispatch().cluster_size()]);
}

void GlobalRaces::signal_globally(GlobalAccess signal) {
  signal.previous = global_signals_.empty() ? 0 : global_signals_.back();
  global_signals_.push_back(static_cast<AccessId>(accesses_.size()));
  accesses_.push_back(std::move(signal));
}

u32 GlobalRaces::pass_globally(u64 workgroup, u32 wave, u64 releaser) {
  return flag_reads_.add(workgroup, wave, global_signals_.at(releaser));
}

}  // namespace gfxsim::check
