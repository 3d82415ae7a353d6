// What a kernel's name and arguments tell of its solution. A name has only the parameters that vary within
// its library.
#pragma once

#include "sim/launch/tensile/solution.h"

namespace gfxsim::tensile {

/// Whether it has a GEMM's indexes and a tile.
bool has_solution_name(const Kernel& kernel);

/// Throws `Refused`.
Solution solution_from_name(const LoadedKernel& kernel);

}  // namespace gfxsim::tensile
