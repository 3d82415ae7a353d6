// The registers that a wave starts with, as its kernel descriptor asks.
#pragma once

#include "sim/engine/dispatch.h"

namespace gfxsim {

/// What registers, LDS and scratch hold before a kernel writes them: NaN in the usual float types, so that
/// a kernel that counts on zeros fails here as it may on hardware.
constexpr u8 kUnwrittenByte = 0xff;

/// `wave.index`, `wave.workgroup_number` and the wave's storage must be set.
void initialize_wave(isa::Wave& wave, const Dispatch& dispatch, const Dim3& workgroup);

}  // namespace gfxsim
