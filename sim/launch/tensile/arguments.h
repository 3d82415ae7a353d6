// The arguments of a Tensile kernel, as its library would pass them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sim/launch/tensile/call.h"

namespace gfxsim::tensile {

/// A launch's `args`. `fusion` has the values of the epilogue's arguments, by name. Throws `Refused`.
nlohmann::ordered_json arguments_of(const Call& call, const nlohmann::ordered_json& fusion);

}  // namespace gfxsim::tensile
