// Speeds up the inner loops of VALU GEMMs. A block's multiply-adds are put off until something needs a sum,
// and then done together with the sums in the host's registers. Each sum takes its products in the same
// order, so the bits are the same.
#pragma once

#include "isa_models/step_list.h"

namespace gfxsim::isa {

StepList defer_products(std::span<const Instruction> instructions, u32 lanes);

}  // namespace gfxsim::isa
