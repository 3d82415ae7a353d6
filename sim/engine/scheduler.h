// Runs the workgroups of a dispatch.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/engine/dispatch.h"
#include "sim/engine/workgroup.h"

namespace gfxsim {

struct ExecutionOptions {
  WorkgroupOptions each;
  /// Of all the workgroups together. More is a hang.
  u64 max_instructions = ~u64{0};
  /// The numbers of the workgroups to run; by default all. Their clusters run too, and so do those that
  /// follow them, for as long as they wait.
  std::optional<std::vector<u64>> workgroups;
  /// Called as workgroups finish, from one thread at a time.
  std::function<void(u64 finished, u64 total)> on_progress;
};

struct ExecutionStats {
  u64 wave_instructions = 0;
  u64 workgroups = 0;
};

/// A dispatch on its way. It pauses when its workgroups wait, so that whatever they wait for can happen.
class Execution {
 public:
  enum class State : u8 {
    ended,
    paused,
    stuck,  // nothing has changed since it was last resumed, and only a change in memory can help
  };

  Execution(const Dispatch& dispatch, ExecutionOptions options);
  ~Execution();

  /// Runs on the threads of the current TBB arena.
  State resume();
  /// Ends one that is stuck.
  void fail_as_hang();

  ExecutionStats stats() const;
  /// Once it has ended. Of several `KernelStop`s, that of the first workgroup.
  std::exception_ptr failure() const;

 private:
  class Scheduler;

  std::unique_ptr<Scheduler> scheduler_;
};

/// Runs a dispatch that waits for nothing outside itself, and throws its failure.
ExecutionStats execute(const Dispatch& dispatch, ExecutionOptions options);

}  // namespace gfxsim
