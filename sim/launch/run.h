// Runs a request from end to end: select, fill, execute, validate.
#pragma once

#include "host_ref/verdict.h"
#include "sim/launch/request.h"
#include "sim/runtime/launch.h"
#include "sim/support/errors.h"

namespace gfxsim {

class Setup;
struct Selection;

struct RunOptions {
  /// With these, a launch that is at odds with its kernel is a finding, and not an `InputError`.
  std::optional<CheckOptions> check;
  /// With the checks and no given size, it also finds from which size a 32-bit offset goes wrong.
  bool tries_huge_strides = false;
  // These two are only for the first run of those that a pass needs.
  debug::Options debug;
  std::optional<fs::path> capture;

  /// After validation, unless a kernel stopped the run.
  std::function<void(Setup&)> on_done;
  /// The stage is "simulating" or "validating". Each starts with nothing done.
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
  std::vector<std::string> stop_callers;
  std::vector<ref::Verdict> verdicts;

  bool checked = false;
  bool refused = false;           // by the `launch` check, so that nothing ran
  std::vector<Finding> findings;  // of the checks

  debug::Results debug;
  std::vector<fs::path> captures;
  std::shared_ptr<const timing::Prediction> prediction;

  /// The options of each run after the first.
  std::vector<std::string> further_runs;
  /// If the last of those failed, it is the one described here, and this says what it was.
  std::string failed_with;

  bool passed() const;
  /// Takes in all of it but its error. The findings are left to be judged.
  void add(const LoadedKernel& launched, runtime::LaunchResult launch);
  void judge_findings(const CheckOptions& options);
};

// These use the threads of the current TBB arena. They throw `InputError` and `NotApplicable`.

/// Runs the request, and what else a pass needs; see trials.h. `result`, and what is saved, are those of the
/// first run that fails, or else of the first.
void run(const Request& request, const RunOptions& options, RunResult& result);
/// Runs just the request's problem and data, and saves nothing. It gives nothing if the launch was refused.
std::unique_ptr<Setup> run_once(const Request& request, const Selection& selection, const RunOptions& options,
                                RunResult& result);

}  // namespace gfxsim
