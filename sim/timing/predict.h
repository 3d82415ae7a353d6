// Predicts how long a request, or a dispatch, takes on a device.
#pragma once

#include "sim/engine/dispatch.h"
#include "sim/launch/request.h"
#include "sim/timing/estimate.h"

namespace gfxsim {
class Setup;
}

namespace gfxsim::timing {

struct Prediction {
  Device device;
  Conditions conditions;
  std::string target;
  std::string problem;  // in words; empty if it is not a GEMM
  f64 flops = 0;        // likewise 0
  std::vector<std::string> assumed;
  Work work;
  std::vector<std::shared_ptr<const CodeObject>> objects;  // of each launch
  Estimate estimate;

  /// The index of the launch that takes longest.
  std::size_t main_launch() const;
};

// These throw `KernelStop` if a workgroup that they trace faults or hangs, `InputError` and `NotApplicable`.
// None validates a result.

/// `device` is a name, a file, or empty for the target's default. It also gives a source its target.
Prediction predict(Request request, const std::string& device = "", const Conditions& conditions = {});
/// The setup's buffers must not have been filled.
Prediction predict(Setup& setup, const Device& device, const Conditions& conditions = {});
/// Call it before the dispatch is executed. It changes no memory.
Prediction predict(const Dispatch& dispatch, const Device& device,
                   const Conditions& conditions = {.copies = 1});

/// The request's selection, for the device's target if it is a source that names none.
std::unique_ptr<Setup> set_up(Request& request, const std::string& device);

}  // namespace gfxsim::timing
