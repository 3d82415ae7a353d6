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

struct Calibration {
  /// With some quantities fitted, and marked as calibrated. `to_yaml` makes a file of it.
  Device device;
  /// For each measurement, what the device predicts when it is refitted without that kernel. The errors of
  /// the other folds give its interval.
  std::vector<Estimate> held_out;
};

/// With 2 `folds` or more, the kernels are dealt into so many groups, and each group is held out in turn.
/// Throws `InputError` if there is then only one kernel.
Calibration calibrate(const Device& device, std::span<const Measurement> measurements, u32 folds = 0);

}  // namespace gfxsim::timing
