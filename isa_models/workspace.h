// The parts of `Wave::matrix_workspace`, which belongs to a host thread. Nothing in it outlives a block,
// except as a hint.
#pragma once

#include "isa_models/wave.h"

namespace gfxsim::isa::workspace {

/// From offset 0: what `OperandCache` places.
constexpr u32 kOperandBytes = 112 * 1024;
/// An `AddressPattern` for each of 1,024 registers.
constexpr u32 kPatterns = kOperandBytes;
/// The factors of deferred products.
constexpr u32 kFactors = kPatterns + 16 * 1024;
constexpr u32 kFactorBytes = 95 * 1024;
/// The `Prefetcher`.
constexpr u32 kPrefetcher = kFactors + kFactorBytes;

}  // namespace gfxsim::isa::workspace
