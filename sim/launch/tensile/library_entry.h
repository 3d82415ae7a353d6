// One solution of a library's .dat file.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sim/launch/tensile/solution.h"

namespace gfxsim::tensile {

/// Throws `Refused`, and for a damaged entry `std::invalid_argument` or nlohmann's exceptions.
Solution read_library_entry(const nlohmann::json& entry, const LoadedKernel& kernel);

}  // namespace gfxsim::tensile
