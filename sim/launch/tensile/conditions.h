// The problems that a Tensile kernel takes. The kernels do not check these conditions; their libraries do.
#pragma once

#include "sim/launch/tensile/call.h"

namespace gfxsim::tensile {

std::vector<Condition> conditions_of(const Call& call);

/// Throws `Refused` if the code counts on a condition that the problem breaks. Gives the others that it
/// breaks, in words.
std::vector<std::string> check_conditions(const Call& call);

}  // namespace gfxsim::tensile
