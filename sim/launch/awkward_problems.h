// Small problems that show the bugs which a square, packed problem of whole tiles hides.
#pragma once

#include "sim/launch/setup.h"

namespace gfxsim {

/// They vary only what the launch passes to its kernels, as far as its `require` allows. None if it has no
/// gemm.
std::vector<Request> awkward_problems(Setup& setup);

}  // namespace gfxsim
