// The multiply-adds of recorded kernels, and the highest rate at which a device could do them.
#pragma once

#include "sim/timing/recording.h"

namespace gfxsim::timing {

f64 flops_of(const Recording& recording, const WorkgroupTrace& workgroup);
/// Of the whole grid.
f64 flops_of(const Recording& recording);

struct Peak {
  f64 tflops = 0;  // at the highest clock; 0 if there is no multiply-add
  std::string instruction;
};

/// That of the instruction which does most of the arithmetic. If `flops` of it can be done sooner because
/// other instructions are faster, or run beside it, then that of the mix.
Peak peak_of(const Work& work, f64 flops, const Device& device);

}  // namespace gfxsim::timing
