// The checks that span a program's commands: their order, the life of their memory, and what is unwritten.
//
// The host's threads share one clock, since the locks and atomics that order them cannot be seen.
#pragma once

#include "sim/check/program_rules.h"
#include "sim/hip/runtime/host_watch.h"
#include "sim/hip/runtime/launcher.h"
#include "sim/hip/runtime/streams.h"

namespace gfxsim::hip {

/// For any number of threads. `Memory` calls it with its own lock held, so it never asks `Memory` with its
/// own.
class ProgramChecks {
 public:
  ProgramChecks(const Memory& memory, Launcher& launcher) : memory_(memory), launcher_(launcher) {}

  /// For a command that comes after those of `after`.
  std::shared_ptr<runtime::Follower> follow(std::shared_ptr<Action> action, const Ends& after);
  /// The host has seen that they are done.
  void learn(const Ends& ends);
  bool is_known(const runtime::Event& end);
  /// Checked work is done before its call returns, and a GPU's is not. So the first query must not succeed.
  bool is_first_query(const Ends& ends);

  void add(const Memory::Block& block);
  void forget(u64 base, u64 size);
  /// The host is about to free, unregister or unmap it.
  void release(u64 base, u64 size, bool is_of_graph = false);
  // These are for the action of a marker.
  void allocate_in_order(const Memory::Block& block);
  void free_in_order(const Memory::Block& block);

  void report_host_races();
  void report_freed_pointer(const std::string& message);
  void report_leaks();

  void before_fork() { mutex_.lock(); }
  void after_fork(bool is_child);

 private:
  class Step;

  /// The allocation or the free of memory in a stream's order.
  struct Boundary {
    u64 end;
    std::shared_ptr<const Action> action;
  };
  using Boundaries = std::map<u64, Boundary>;  // by address

  void begin(Step& step, runtime::Command& command);
  void begin_launch(Step& step, runtime::LaunchOptions& options);
  void begin_transfer(Step& step, const runtime::Command& command);
  void end(Step& step, const runtime::Command& command);
  void follow_undefined(const Action& action, const runtime::Command& command);
  void remove_uses(u64 base, u64 size, const std::shared_ptr<const Action>& action, bool is_of_graph);
  bool is_new(std::string_view rule, const Action& one, const Action& other);
  void report(const check::Rule& rule, const Race& race);

  // These need the lock.
  void give_tick(Action& action);
  void learn(const VectorClock& clock);
  void hear_flags(Step& step);
  std::optional<Race> first_use_within(const Boundaries& boundaries, const Step& step, bool is_after_free);

  const Memory& memory_;
  Launcher& launcher_;
  OwnedMutex mutex_;
  VectorClock host_;
  VectorClock queried_;
  std::vector<u64> last_ticks_;  // by strand
  u64 unfinished_ = 0;
  History history_;
  HostWatch watch_{mutex_, history_, host_};
  Boundaries allocations_;
  Boundaries graph_frees_;
  std::set<u64> reported_;
  // These two change only between the device's commands.
  Step* current_ = nullptr;
  std::vector<Step*> launches_;  // that are running
};

}  // namespace gfxsim::hip
