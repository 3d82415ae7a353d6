// A launch from its start to its end: the one place where a kernel is captured, timed, watched and executed.
#pragma once

#include "sim/runtime/launch.h"

namespace gfxsim::runtime {

/// What makes two launches alike: the kernel, its sizes and its arguments.
using LaunchKey = std::tuple<u64, Dim3, Dim3, u64, std::vector<std::byte>>;
LaunchKey key_of(const Launch& launch);

/// A benchmark repeats its launch, and one prediction serves them all.
using Predictions = std::map<LaunchKey, std::shared_ptr<const timing::Prediction>>;

class RunningLaunch {
 public:
  /// `predictions` may be null.
  RunningLaunch(Launch& launch, DeviceMemory& memory, Predictions* predictions)
      : launch_(launch), options_(launch.options), memory_(memory), predictions_(predictions) {}
  RunningLaunch(const RunningLaunch&) = delete;
  RunningLaunch& operator=(const RunningLaunch&) = delete;
  ~RunningLaunch();

  /// Whatever goes wrong ends the launch, and is in its result.
  Execution::State resume();
  void fail_as_hang();
  /// Once it has ended.
  LaunchResult take_result() { return std::move(result_); }

 private:
  void start();
  void capture();
  void capture_if_failed();
  void predict();
  void finish();
  void note_failure(const std::exception_ptr& failure);

  Launch& launch_;
  const LaunchOptions& options_;
  DeviceMemory& memory_;
  Predictions* predictions_;
  LaunchResult result_;
  Allocation* grid_barrier_ = nullptr;
  u64 earlier_assertions_ = 0;
  std::optional<Dispatch> dispatch_;
  std::optional<Checker> checker_;
  std::unique_ptr<Observer> debugging_;
  std::optional<Observers> observers_;
  std::optional<Execution> execution_;
};

}  // namespace gfxsim::runtime
