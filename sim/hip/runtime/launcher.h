// Runs a program's launches on the simulator, with what `gfxsim exec` asked for besides.
#pragma once

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "sim/check/checker.h"
#include "sim/errors.h"
#include "sim/hip/runtime/capture.h"
#include "sim/hip/runtime/runtime.h"

namespace gfxsim::hip {

class Launcher {
 public:
  explicit Launcher(Runtime& runtime);

  void run(Function& function, const DispatchRequest& request);

 private:
  Usage execute(Function& function, const DispatchRequest& request);
  f64 predict(const Dispatch& dispatch, const LaunchKey& key);
  void report_stop(const Function& function, const KernelStop& stop);
  void report_findings();

  Runtime& runtime_;
  const Settings& settings_;
  tbb::global_control parallelism_;
  tbb::task_arena all_threads_;
  /// Waking other threads would cost more than a launch of one workgroup.
  tbb::task_arena one_thread_{1};
  std::optional<Capturer> capturer_;
  std::optional<Checker> checker_;
  std::set<std::tuple<std::string, std::string, u64, Severity>> reported_;  // by kernel, rule and PC
  std::map<LaunchKey, f64> predictions_;
  HostServices* services_ = nullptr;
  u64 failed_assertions_ = 0;
};

}  // namespace gfxsim::hip
