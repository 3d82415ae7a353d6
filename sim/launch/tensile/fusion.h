// The scales, bias, activation and further outputs of a TensileLite kernel, as parts of a launch.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sim/launch/tensile/call.h"

namespace gfxsim::tensile {

/// Adds the buffers and the epilogue to `launch`, and gives the values of their arguments by name.
nlohmann::ordered_json describe_fusion(const Call& call, nlohmann::ordered_json& launch);

/// The same arguments, as tensile_combine.hip takes them.
nlohmann::ordered_json fusion_for_combining(const Call& call, const nlohmann::ordered_json& values);

}  // namespace gfxsim::tensile
