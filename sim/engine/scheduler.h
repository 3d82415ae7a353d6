// Runs the workgroups of a dispatch on the threads of the current TBB arena.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sim/engine/dispatch.h"
#include "sim/engine/observer.h"

namespace gfxsim {

struct ExecutionOptions {
  /// Passing either limit is a hang.
  u64 max_instructions = ~u64{0};
  u64 max_instructions_per_workgroup = ~u64{0};
  /// The numbers of the workgroups to run; by default all. Their clusters run too, and so do those that
  /// follow them, for as long as they wait.
  std::optional<std::vector<u64>> workgroups;
  Observer* observer = nullptr;
  /// Called as workgroups finish, from one thread at a time.
  std::function<void(u64 finished, u64 total)> on_progress;
};

struct ExecutionStats {
  u64 wave_instructions = 0;
  u64 workgroups = 0;
};

/// Throws `KernelStop`: of several, that of the first workgroup. `stats` is added to even then.
void execute(const Dispatch& dispatch, const ExecutionOptions& options, ExecutionStats& stats);

}  // namespace gfxsim
