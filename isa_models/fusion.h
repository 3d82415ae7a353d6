// Speeds up the inner loops of VALU GEMMs: a run of like steps becomes one step, with the same results to the
// bit.
#pragma once

#include <span>

#include "isa_models/instruction.h"

namespace gfxsim::isa {

struct FusedRun {
  std::size_t length = 0;  // of the steps that it replaces; 0 if they do not fuse
  Step step;
  std::shared_ptr<const void> detail;
};

/// Fuses as many of the first steps as it can. The fused step never throws.
FusedRun fuse(std::span<const Step> steps, u32 lanes);

}  // namespace gfxsim::isa
