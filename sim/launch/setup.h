// A request made ready to execute: its kernels selected, its buffers placed and its arguments packed.
#pragma once

#include "sim/launch/problem.h"
#include "sim/runtime/device.h"

namespace gfxsim {

struct Launch {
  const SelectedLaunch* selected = nullptr;
  DispatchRequest request;
  runtime::Function function;
  /// How the arguments depart from the metadata, if they do.
  std::string argument_mismatch;
  bool is_cooperative = false;
};

/// Its steps throw `InputError` and `NotApplicable`. The buffers are not filled yet. The request must outlive
/// it.
class Setup {
 public:
  explicit Setup(const Request& request) : Setup(request, select(request)) {}
  Setup(const Request& request, Selection selection, DeviceMemory::Placement placement = {});

  const Request& request() const { return request_; }
  const Selection& selection() const { return selection_; }
  runtime::Device& device() { return device_; }
  DeviceMemory& memory() { return device_.memory(); }
  Problem& problem() { return problem_; }
  /// Those whose `when` holds, in order.
  const std::vector<Launch>& launches() const { return launches_; }

  /// In words; empty if it is not a GEMM.
  std::string description() const;
  f64 flops() const;
  /// The most instructions that one workgroup may run, unless the request sets a limit.
  u64 instruction_allowance(const Launch& launch) const;

 private:
  Launch read_launch(const SelectedLaunch& launch) const;

  const Request& request_;
  Selection selection_;
  runtime::Device device_;
  Problem problem_;
  std::vector<Launch> launches_;
};

/// The largest kernel of a sequence, after which reports are named.
const LoadedKernel& main_kernel(const Selection& selection);

}  // namespace gfxsim
