// Finds from which size of a matrix a kernel's 32-bit offsets go wrong.
#pragma once

#include "sim/check/finding.h"
#include "sim/launch/awkward_problems.h"

namespace gfxsim {

/// Runs them, and gives a note for each matrix that has such a size. `usual` is what passed at a usual size.
std::vector<Finding> size_limits(std::span<const HugeStride> strides, const Selection& usual);

}  // namespace gfxsim
