// Fits a device's quantities to measured times.
#pragma once

#include "sim/timing/estimate.h"

namespace gfxsim::timing {

struct Measurement {
  Work work;  // from a `Prediction` for the device
  Conditions conditions;
  f64 us = 0;
  std::string kernel;  // cross-validation holds out all measurements of a kernel together
};

/// The device with some quantities fitted, and marked as calibrated. `to_yaml` makes a file of it.
Device refit(const Device& device, std::span<const Measurement> measurements);

/// For each measurement, the time that the device predicts when it is refitted without that kernel. The
/// kernels are dealt into `folds` groups. Throws `InputError` if there is only one kernel.
std::vector<f64> cross_validate(const Device& device, std::span<const Measurement> measurements, u32 folds);

}  // namespace gfxsim::timing
