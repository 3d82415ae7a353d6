// HIP loads no code object without metadata, and passes only the arguments that it lists. Assembly often has
// none.
#pragma once

#include "sim/code/loader.h"

namespace gfxsim::device {

/// Its file, with a note that gives each kernel one argument: a block of that many bytes.
std::string with_metadata(const LoadedKernel& launched, u64 argument_bytes);

}  // namespace gfxsim::device
