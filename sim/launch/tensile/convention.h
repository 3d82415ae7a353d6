// The calling convention of Tensile's and TensileLite's kernels. README.md here describes it.
#pragma once

#include "sim/launch/selection.h"

namespace gfxsim::tensile {

bool recognises(const LoadedFile& file, const LoadedKernel& kernel);

// These are for a kernel that it recognises, and throw `InputError`.

/// As `with_default_problem`.
Request with_first_problem(const LoadedFile& file, const LoadedKernel& kernel, const Request& request);
Selection select(const LoadedFile& file, const LoadedKernel& kernel, const Request& request, Loading loading);

}  // namespace gfxsim::tensile
