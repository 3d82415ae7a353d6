// Sets a device's run beside the simulator's, Eigen's result and the predicted time.
#pragma once

#include "sim/device/gpu.h"
#include "sim/timing/calibration.h"

namespace gfxsim::device {

struct CompareOptions {
  /// The timing model's device; empty for the one that is most like the GPU.
  std::string device;
  /// A larger difference between the simulator and the device fails. By default any is allowed where a
  /// reference judges both, and none otherwise or with exact numerics.
  std::optional<f64> most_ulps;
  bool simulate = true;
};

struct Compared {
  Report report;
  /// For fitting the model, unless the time could not be predicted.
  std::optional<timing::Device> model;
  timing::Measurement measurement;
};

/// `keep` gets the device's run, without its options, before it is compared.
Compared compare_with_gpu(const Request& request, const GpuOptions& gpu, const CompareOptions& options,
                          const std::function<void(Record&)>& keep);
/// Throws `InputError` if the record is of another kernel or problem.
Compared compare_with_record(const Request& request, const Record& record, const CompareOptions& options);

}  // namespace gfxsim::device
