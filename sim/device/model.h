// The timing model's device for a GPU.
#pragma once

#include "sim/device/record.h"
#include "sim/timing/device.h"

namespace gfxsim::device {

struct Model {
  timing::Device device;
  /// The caches of the whole product, which a partition shares.
  u64 cache_bytes = 0;
  /// If the GPU has another number of compute units than the device's file: that, and what was done about it.
  std::string mismatch;
};

/// `chosen` is a name or a file, and is taken as it is. Without it, the bundled device that is most like the
/// GPU is scaled to its compute units.
Model model_of(const Record& record, const isa::Target& target, const std::string& chosen);

}  // namespace gfxsim::device
