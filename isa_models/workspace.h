// The parts of `Wave::matrix_workspace`, which belongs to a host thread. Nothing in it outlives a block,
// except as a hint.
#pragma once

#include "isa_models/wave.h"

namespace gfxsim::isa::workspace {

/// From offset 0: what `OperandCache` places.
constexpr u32 kOperandBytes = 112 * 1024;
/// The factors of deferred products.
constexpr u32 kFactors = kOperandBytes;
constexpr u32 kFactorBytes = 128 * 1024;
/// Instructions that reach global memory are numbered as they are decoded, modulo this.
constexpr u32 kAccessNumbers = 256;
/// The `Prefetcher`.
constexpr u32 kPrefetcher = kFactors + kFactorBytes;

}  // namespace gfxsim::isa::workspace
