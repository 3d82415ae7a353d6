// Sets a device's run beside the simulator's, Eigen's result and the predicted time.
#pragma once

#include "sim/device/difference.h"
#include "sim/device/gpu.h"
#include "sim/launch/run.h"
#include "sim/timing/prediction.h"

namespace gfxsim::device {

struct CompareOptions {
  /// The timing model's device; empty for the one that is most like the GPU.
  std::string device;
  /// A larger difference between the simulator and the device fails. By default any is allowed where a
  /// reference judges both, and none otherwise or with exact numerics.
  std::optional<f64> most_ulps;
  bool simulate = true;
};

struct Comparison {
  Record record;      // without its outputs
  std::string file;   // that it was read from, if any
  std::string fault;  // of the kernel on the device; then there is only `simulated` besides
  std::optional<RunResult> simulated;
  std::optional<RunResult> on_device;
  std::vector<UlpError> errors;         // of a GEMM: the device's, then the simulator's
  std::vector<Difference> differences;  // of each output, if both sides made it
  f64 allowed_ulps = 0;
  std::optional<timing::Prediction> prediction;
  std::string why_no_prediction;
  std::string model_mismatch;  // see `Model`
  /// What the launch passes and HIP does not, in words. It may be why the device fails.
  std::vector<std::string> unlisted_arguments;
};

/// `keep` gets the device's run, without its options, before it is compared.
Comparison compare_with_gpu(const Request& request, const GpuOptions& gpu, const CompareOptions& options,
                            const std::function<void(Record&)>& keep);
/// Throws `InputError` if the record is of another kernel or problem.
Comparison compare_with_record(const Request& request, Record record, const CompareOptions& options);

}  // namespace gfxsim::device
