// The `gemm` of a launch file: its matrices, scales and scalars.
#pragma once

#include "sim/launch/buffers.h"
#include "sim/launch/selection.h"

namespace gfxsim {

/// Adds a, b, c, d and what goes with them to `buffers`, without values. Throws `InputError` if the request
/// asks for something that the kernel has no argument for.
ref::Gemm declare_gemm(Selection& selection, const GemmForm& form, const Request& request, Buffers& buffers);

}  // namespace gfxsim
