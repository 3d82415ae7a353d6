// One launch of a kernel, with all that any front end can ask of it, and what comes of it.
#pragma once

#include "sim/check/checker.h"
#include "sim/debug/debugger.h"
#include "sim/engine/scheduler.h"
#include "sim/runtime/module.h"
#include "sim/timing/prediction.h"
#include "sim/timing/recorder.h"

namespace gfxsim::runtime {

class Capturer;

struct TimingOptions {
  timing::Device device;
  timing::RecordOptions record;
  /// Without them the launch is only recorded, as a part of a sequence that is predicted as a whole.
  std::optional<timing::Conditions> conditions;
};

/// What the pointers refer to must last until the launch has ended.
struct LaunchOptions {
  /// If not, no memory changes.
  bool executes = true;
  /// Passing either is a hang.
  u64 max_instructions = ~u64{0};
  u64 max_instructions_per_workgroup = u64{1} << 29;
  /// Gives the numbers of the workgroups to run, or nothing for all.
  std::function<std::optional<std::vector<u64>>(const Dispatch&)> choose_workgroups;
  std::function<void(u64 finished, u64 total)> on_progress;

  const CheckOptions* check = nullptr;
  /// The checks follow undefined values through it. It forgets the allocations that an unchecked launch
  /// reaches.
  check::UndefinedMemory* undefined_memory = nullptr;
  /// Gets the bytes that a checked launch uses.
  check::Touches* touches = nullptr;
  const TimingOptions* timing = nullptr;
  debug::Debugger* debugger = nullptr;
  Capturer* capturer = nullptr;
  /// Only if the launch stops, or the checks find an error in it. It needs `touches`.
  bool captures_only_failure = false;
};

struct LaunchResult {
  ExecutionStats stats;
  f64 sim_seconds = 0;
  /// Why the kernel did not reach its end, and the "file:line" there if the code object says.
  std::optional<KernelStop> stop;
  std::string stop_source;
  std::vector<std::string> stop_callers;  // as a `CodePlace` has them
  bool failed_assertion = false;
  /// What else ended the launch, such as an `InputError` for a limit.
  std::exception_ptr error;

  /// They are yet to be judged.
  std::vector<Finding> findings;
  /// Its estimate is empty if there were no conditions.
  std::shared_ptr<const timing::Prediction> prediction;
  /// A launch that executes goes on after these.
  std::string timing_failure;
  std::string capture_failure;
  std::optional<fs::path> capture;
};

struct Launch {
  Function function;
  DispatchRequest request;
  LaunchOptions options;
  /// Its workgroups get a barrier for the whole grid.
  bool is_cooperative = false;
  /// These run between the device's commands, and must not wait for the device.
  std::function<void()> on_start;
  std::function<void(LaunchResult)> on_end;
};

}  // namespace gfxsim::runtime
