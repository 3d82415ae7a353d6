// The problems that a Tensile kernel is run on when no size is given. All keep to its conditions.
#pragma once

#include "sim/launch/tensile/call.h"

namespace gfxsim::tensile {

/// The request's own problem, or the nearest that the kernel takes.
Request first_problem(const Call& call);
/// Edges, tails, padding, scalars and a batch; and each way to call the kernel that the user left open.
std::vector<Request> further_problems(const Call& call);

}  // namespace gfxsim::tensile
