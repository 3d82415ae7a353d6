// Runs a request from end to end: select, fill, execute, validate.
#pragma once

#include "host_ref/verdict.h"
#include "sim/check/finding.h"
#include "sim/engine/observer.h"
#include "sim/errors.h"
#include "sim/launch/request.h"

namespace gfxsim {

class Setup;
struct Selection;

struct RunHooks {
  std::vector<Observer*> observers;
  /// When the buffers are filled, before the first launch.
  std::function<void(Setup&)> on_ready;
  /// After validation, unless a kernel stopped the run.
  std::function<void(Setup&)> on_done;
  /// The stage is "simulating" or "validating".
  std::function<void(std::string_view stage, u64 done, u64 total)> on_progress;
};

/// As much as was learned, which is something even if the run throws.
struct RunResult {
  std::string target;
  std::string kernel;
  std::string problem;  // in words; empty if it is not a GEMM
  std::optional<ref::DataKind> data;
  bool has_loaded_data = false;
  std::vector<std::string> assumed;
  std::vector<std::string> broken_conditions;
  std::vector<std::string> unknown_conditions;

  u64 wave_instructions = 0;
  u64 workgroups = 0;
  f64 flops = 0;
  f64 sim_seconds = 0;

  std::optional<KernelStop> stop;
  std::string stop_source;  // "file:line", if the code object says
  std::vector<ref::Verdict> verdicts;

  bool checked = false;
  bool refused = false;           // by the `launch` check, so that nothing ran
  std::vector<Finding> findings;  // of the checks

  /// The options of each run after the first.
  std::vector<std::string> further_runs;
  /// If the last of those failed, it is the one described here, and this says what it was.
  std::string failed_with;

  bool passed() const;
};

// These use the threads of the current TBB arena. They throw `InputError` and `NotApplicable`.

/// Runs the request, and what else a pass needs; see trials.h.
void run(const Request& request, const RunHooks& hooks, RunResult& result);
/// Runs just the request's problem and data, and saves nothing.
std::unique_ptr<Setup> run_once(const Request& request, const Selection& selection, const RunHooks& hooks,
                                RunResult& result);

}  // namespace gfxsim
