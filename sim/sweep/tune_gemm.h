// The size files of ROCm/triton's tune_gemm.py, and its form of results.
#pragma once

#include "sim/sweep/plan.h"

namespace gfxsim::sweep {

extern const Format kTuneGemm;

}  // namespace gfxsim::sweep
