// What a wave has heard from other workgroups: the writes of flags that it has read, and those that their
// writers had read in turn.
#pragma once

#include <llvm/ADT/DenseSet.h>

#include <queue>

#include "sim/check/global_accesses.h"
#include "sim/check/global_history.h"

namespace gfxsim::check {

/// Which wave read which flag, and when.
class FlagReads {
 public:
  /// Accesses are numbered in the order of time.
  explicit FlagReads(const std::deque<GlobalAccess>& accesses) : accesses_(accesses), reads_(1) {}

  /// Returns 1, or 0 if the wave has just read that same write.
  u32 add(u64 workgroup, u32 wave, AccessId flag);

 private:
  friend class Hearing;

  struct Read {
    AccessId flag = 0;
    AccessId time = 0;
    u32 previous = 0;  // of the same wave
  };

  const std::deque<GlobalAccess>& accesses_;
  std::vector<Read> reads_;
  std::map<std::pair<u64, u32>, std::vector<u32>> by_wave_;
  /// Far earlier flags that a search has reached from a flag, so that the next need not go as far.
  std::unordered_multimap<AccessId, AccessId> shortcuts_;
};

/// It is worked out backwards in time, and only as far as it is asked, so a long chain of locks costs little.
class Hearing {
 public:
  /// `count` says which of its waves' reads the access knows of.
  Hearing(FlagReads& reads, const GlobalAccess& access, u32 count);

  /// Offers the flags that a workgroup wrote from `since` on, until `accepts` takes one. Returns whether it
  /// did.
  bool find(u64 workgroup, AccessId since, const std::function<bool(AccessId)>& accepts);

 private:
  struct Heard {
    AccessId flag;
    AccessId first_hand;  // through which it was heard
  };

  /// A read to follow, or if there is none, the flag that was written at that time.
  struct Lead {
    AccessId time;
    u32 read;
    AccessId first_hand;

    auto operator<=>(const Lead&) const = default;
  };

  void follow_reads(const GlobalAccess& access, u32 count, AccessId first_hand);
  void follow_read(u32 read, AccessId first_hand);
  void hear(AccessId flag, AccessId first_hand);

  FlagReads& reads_;
  std::priority_queue<Lead> leads_;
  llvm::DenseSet<u32> followed_reads_;
  llvm::DenseSet<AccessId> heard_flags_;
  llvm::DenseMap<u64, std::vector<Heard>> by_workgroup_;
};

}  // namespace gfxsim::check
