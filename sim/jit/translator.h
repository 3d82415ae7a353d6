// Turns blocks into one function of LLVM IR, with the signature of `Code`.
#pragma once

#include "sim/jit/operations.h"
#include "sim/jit/region.h"

namespace gfxsim::jit {

constexpr const char* kFunctionName = "run";

/// The function holds no host address, so that it can be cached.
Layout translate(std::span<const Source> blocks, const Shape& shape, Operations& operations,
                 llvm::Module& module);

}  // namespace gfxsim::jit
