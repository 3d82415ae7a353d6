// Finds accesses by two workgroups to the same global bytes that no flag orders, or that a flag orders
// without the waits and the scope that the target needs.
#pragma once

#include "sim/check/hearing.h"

namespace gfxsim::check {

/// For one launch, and one thread at a time.
class GlobalRaces {
 public:
  explicit GlobalRaces(const LaunchContext& launch) : launch_(launch), accesses_(1), links_(1) {}

  /// Takes and empties the batch. Returns how many flags its wave has acquired by it.
  u32 take(AccessBatch& batch, Log& log);

  /// A cluster's barrier orders its workgroups as flags would.
  void signal_cluster(GlobalAccess signal);
  u32 pass_cluster(u64 workgroup, u32 wave);
  /// So does global wave sync. A wave hears of the operations up to its releaser, and of none after it.
  void signal_globally(GlobalAccess signal);
  u32 pass_globally(u64 workgroup, u32 wave, u64 releaser);

 private:
  /// Of the accesses that share a clock.
  struct Hearings {
    std::shared_ptr<const Clock> clock;
    Hearing all;
    Hearing before_invalidating;
  };

  struct Verdict {
    std::optional<Rule> rule;
    AccessId flag = 0;
  };

  /// A link in a list of loads, or of stores that all left the same value. The list 0 is empty.
  struct Link {
    AccessId access = 0;
    u32 next = 0;

    auto operator<=>(const Link&) const = default;
  };

  /// What an access means to an earlier one, if nothing orders the two.
  enum class Harm : u8 { none, same_value, race };

  struct Visit {
    AccessId id;
    u32 lane;
    Log& log;
    u32 acquired = 0;
    AccessId judged = 0;
    Verdict verdict;
    /// The list of repeats that was searched last, and whether the access follows one of them.
    u32 searched = 0;
    bool follows_repeat = false;
    u32 met_loads = 0;  // the list of loads that it met last
  };

  void visit_page(Visit& visit, u64 address, u32 bytes, const std::byte* stored);
  void meet(Visit& visit, AccessId earlier);
  Harm harm_to(Visit& visit, const HistoryPage& page, Slot slot, u32 cell, bool repeats);
  bool follows_one_of(Visit& visit, u32 repeats);
  u32 number_of(Link link);
  void remember_store(AccessId store, HistoryPage& page, u32 cell, bool repeats);
  void report(const Visit& visit, Harm harm, AccessId earlier, u64 address);
  void meet_later_loads(Visit& visit, u32 loads, u64 address);
  void remember_load(AccessId load, HistoryPage& page, u32 cell);
  Verdict judge(AccessId earlier_id, const GlobalAccess& later);
  Sighting describe(Rule rule, const Visit& visit, const GlobalAccess& earlier, u64 address) const;

  const LaunchContext& launch_;
  std::deque<GlobalAccess> accesses_;  // by id
  std::vector<Link> links_;            // by number
  std::map<Link, u32> link_numbers_;
  Link last_link_;
  u32 last_link_number_ = 0;
  GlobalHistory history_;
  FlagReads flag_reads_{accesses_};
  std::map<u64, AccessId> cluster_signals_;
  std::vector<AccessId> global_signals_;
  std::optional<Hearings> hearings_;  // of the last access that needed one
};

}  // namespace gfxsim::check
