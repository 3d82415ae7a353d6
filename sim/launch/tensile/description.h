// A call of a Tensile kernel, in the terms of a launch file.
#pragma once

#include "sim/launch/launch_file.h"
#include "sim/launch/tensile/call.h"

namespace gfxsim::tensile {

/// Throws `Refused`.
LaunchFile describe_launch(const Call& call);

}  // namespace gfxsim::tensile
