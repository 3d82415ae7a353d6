// The timing model, fitted to a device's runs.
#pragma once

#include "sim/device/comparison.h"

namespace gfxsim::device {

struct Fit {
  fs::path file;
  std::string device;
  std::size_t runs = 0;
  f64 mean_error_before = 0;
  f64 mean_error = 0;
};

/// Writes the device file. Runs with a wrong result are left out. Throws `InputError` if none is left, or if
/// they are of several devices.
Fit fit_device(std::span<const Comparison> all, const fs::path& file);

}  // namespace gfxsim::device
