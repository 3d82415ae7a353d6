// How long some launches take on a device.
#pragma once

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

  std::size_t main_launch() const { return estimate.main_launch(); }
};

}  // namespace gfxsim::timing
