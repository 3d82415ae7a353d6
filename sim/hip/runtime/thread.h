// What HIP keeps for each thread of the program.
#pragma once

#include <atomic>
#include <vector>

#include "isa_models/types.h"
#include "sim/hip/runtime/call_site.h"
#include "sim/runtime/device.h"
#include "sim/support/hip_abi.h"

namespace gfxsim::hip {

struct Thread {
  u64 number;  // from 1
  u32 gpu = 0;
  std::vector<u32> pushed_gpus;
  /// `<<<>>>` pushes one before it evaluates the arguments, which may themselves launch.
  std::vector<LaunchConfiguration> configurations;
  CaptureMode capture_mode = CaptureMode::global;
  bool defaults_to_own_stream = false;  // within a call that ends in _spt
  bool runs_host_function = false;
  const char* call_name = "";
  const CallSite* node_call = nullptr;
  runtime::Event last_enqueued;  // within a call, under --check
  Error last_error = Error::success;
  Error last_result = Error::success;
};

inline Thread& this_thread() {
  static std::atomic<u64> count = 0;
  thread_local Thread thread{++count};
  return thread;
}

}  // namespace gfxsim::hip
