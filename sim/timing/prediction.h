// How long some launches take on a device.
#pragma once

#include <algorithm>

#include "sim/code/code_object.h"
#include "sim/timing/estimate.h"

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
  std::size_t main_launch() const {
    return std::ranges::max_element(estimate.launches, {}, &LaunchEstimate::us) - estimate.launches.begin();
  }
};

}  // namespace gfxsim::timing
