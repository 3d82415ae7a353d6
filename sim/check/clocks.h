// What each wave of a workgroup knows of the others' progress, which only barriers and flags tell it.
#pragma once

#include "sim/check/log.h"
#include "sim/check/plan.h"

namespace gfxsim::check {

/// How far one wave has come. Every count only rises.
struct Progress {
  static constexpr u32 kCounts = 24;
  std::array<u32, kCounts> counts{};

  // Instructions of a queue, which are numbered from 1.
  u32& retired(u32 queue) { return counts[queue]; }
  u32& issued(u32 queue) { return counts[kQueues.size() + queue]; }
  u32 retired(u32 queue) const { return counts[queue]; }
  u32 issued(u32 queue) const { return counts[kQueues.size() + queue]; }

  /// Accesses to global memory, as the check of a workgroup's own waves counts them, and how many of them
  /// precede the first store that was still in flight at the last barrier.
  static constexpr u32 kWaveAccesses = 18;
  static constexpr u32 kWaveStoresDone = 19;
  /// Accesses to global memory, and how many of them a write-back has covered.
  static constexpr u32 kAccesses = 20;
  static constexpr u32 kWrittenBack = 21;
  /// Flags read from other workgroups, and how many of those a cache invalidation has followed.
  static constexpr u32 kAcquired = 22;
  static constexpr u32 kInvalidated = 23;
  static_assert(2 * kQueues.size() <= kWaveAccesses);
};

/// By wave.
using Clock = std::vector<Progress>;

class Clocks {
 public:
  Clocks(u32 waves, Log& log);

  Clock& of(u32 wave) { return waves_[wave].clock; }
  Progress& own(u32 wave) { return waves_[wave].clock[wave]; }
  /// The barrier that the wave last passed, or null.
  const Op* last_barrier(u32 wave) const { return waves_[wave].passed; }

  /// Whether waves have met at different barrier instructions, as they do when some run a barrier behind.
  bool are_staggered() const { return are_staggered_; }

  /// Before the instruction runs. Returns the barrier's number.
  i32 signal(const isa::Wave& wave, const Op& op);
  void join(const isa::Wave& wave, const Op& op);
  void pass(const isa::Wave& wave, i32 barrier);
  void end(const isa::Wave& wave, const Op& op);
  /// The wave has used LDS, or written global memory.
  void note_work(u32 wave) { waves_[wave].has_worked = true; }

  /// A flag in LDS. Those who read it see the wave's earlier LDS accesses, and those of `queue`.
  void release(u32 wave, u64 address, u32 queue);
  void acquire(u32 wave, u64 address);

 private:
  struct WaveState {
    Clock clock;
    const Op* signalled = nullptr;
    const Op* passed = nullptr;
    const Op* ended = nullptr;
    u32 signals = 0;  // of the workgroup's barrier
    i32 joined = 0;
    bool has_worked = false;  // since its last barrier
  };

  struct Meeting {
    Clock arriving;
    Clock completed;
    const Op* signalled = nullptr;
    bool is_open = false;
  };

  Meeting& meeting(const isa::Wave& wave, i32 barrier);
  void report_absent(u32 wave);

  Log& log_;
  std::vector<WaveState> waves_;
  u32 ended_ = 0;
  bool are_staggered_ = false;
  std::map<i32, Meeting> meetings_;
  std::map<u64, Clock> flags_;
};

}  // namespace gfxsim::check
