// The tables that widening and multiplying follow, worked out from a layout.
#pragma once

#include "isa_models/matrix/layout.h"
#include "isa_models/matrix/multiply.h"
#include "isa_models/matrix/widen.h"

namespace gfxsim::isa {

struct MatrixPlans {
  MatrixPlans(const MatrixShape& shape, const MatrixLayout& layout, u32 lanes);

  std::array<Widening, 2> inputs;  // by side
  std::vector<OutputRun> runs;
};

/// Scales of a side, widened like values, with one row for each block of k. `select` is the byte of an
/// MFMA's scale register, or the half of the wave that holds a WMMA's.
Widening plan_scales(const MatrixShape& shape, Side side, u32 lanes, u32 select);

}  // namespace gfxsim::isa
