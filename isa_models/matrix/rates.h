// How long a matrix instruction takes on a target.
#pragma once

#include "isa_models/matrix/shape.h"
#include "isa_models/target.h"
#include "isa_models/traits.h"

namespace gfxsim::isa {

/// The shape has the formats that the instruction's modifiers choose.
MatrixRate matrix_rate(const Target& target, const MatrixShape& shape);

}  // namespace gfxsim::isa
