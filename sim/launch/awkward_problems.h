// Small problems that show the bugs which a square, packed problem of whole tiles hides.
#pragma once

#include "sim/launch/setup.h"

namespace gfxsim {

/// They vary only what the launch passes to its kernels, as far as its `require` allows. None if it has no
/// gemm.
std::vector<Request> awkward_problems(Setup& setup);

/// A small problem in which one matrix, or several, reach past a size that 32-bit offsets may not cover.
struct HugeStride {
  Request request;
  std::string matrices;  // of "a", "b" and "d"
  u64 bytes = 0;         // that they reach past
};

/// First all the matrices at the largest size, and then each at every size, from the least on. None if the
/// launch takes no leading dimension.
std::vector<HugeStride> huge_strides(Setup& setup);

}  // namespace gfxsim
