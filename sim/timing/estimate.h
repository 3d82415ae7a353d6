// Scales the replay of one processor to the device: rounds of workgroups, the caches, the clock and the
// launch.
#pragma once

#include "sim/timing/processor.h"

namespace gfxsim::timing {

struct Conditions {
  /// Calls go round this many copies of the operands, as in a benchmark that means to defeat the caches. With
  /// 1, whatever fits in a cache is there from the call before.
  u32 copies = 101;
  ReplayOptions replay;
  /// Otherwise the clock is the one that the device sustains.
  std::optional<f64> pinned_mhz;
};

struct LaunchEstimate {
  f64 us = 0;
  f64 cycles = 0;
  f64 clock_mhz = 0;
  f64 rounds = 0;  // the grid over what the device holds at once
  /// The share of the time for which each resource is busy, over the whole device.
  std::array<f64, kResources> utilisation{};
  /// "matrix", "vector", "lds", "cache", "memory", "atomics", "issue", "latency" or "launch".
  std::string bound;
  // Bytes read and written at each level.
  f64 l2_bytes = 0;
  f64 llc_bytes = 0;
  f64 memory_bytes = 0;
  /// Of the slowest kind of workgroup, from the start of the launch.
  Replay replay;
  u32 replayed_workgroups = 0;
};

struct Estimate {
  f64 us = 0;
  f64 fill_us = 0;  // the part that zeroing buffers takes
  std::vector<LaunchEstimate> launches;
  std::string_view error_kind;
  ErrorRange errors;  // of that kind, on the device

  /// The index of the launch that takes longest.
  std::size_t main_launch() const;
  /// Nine in ten measured times lie between these.
  std::array<f64, 2> interval_us() const { return {us * errors.low, us * errors.high}; }
};

Estimate estimate(const Work& work, const Device& device, const Conditions& conditions = {});

}  // namespace gfxsim::timing
