// The arguments of a Tensile kernel, as its library would pass them.
#pragma once

#include "sim/launch/tensile/call.h"
#include "sim/support/json.h"

namespace gfxsim::tensile {

/// A launch's `args`. `fusion` has the values of the epilogue's arguments, by name. Throws `Refused`.
Json arguments_of(const Call& call, const Json& fusion);

}  // namespace gfxsim::tensile
