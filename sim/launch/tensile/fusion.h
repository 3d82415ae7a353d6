// The scales, bias, activation and further outputs of a TensileLite kernel, as parts of a launch.
#pragma once

#include "sim/launch/tensile/call.h"
#include "sim/support/json.h"

namespace gfxsim::tensile {

/// Adds the buffers and the epilogue to `launch`, and gives the values of their arguments by name.
Json describe_fusion(const Call& call, Json& launch);

/// The same arguments, as tensile_combine.hip takes them.
Json fusion_for_combining(const Call& call, const Json& values);

}  // namespace gfxsim::tensile
