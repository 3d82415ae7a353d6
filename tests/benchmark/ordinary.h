// Ordinary kernels, against the same loops compiled for the host.
#pragma once

#include <functional>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

/// `now` gives seconds. Returns whether every result was right.
bool measure_ordinary_kernels(const std::function<bool(const std::string&)>& is_picked,
                              const std::function<f64()>& now);

}  // namespace gfxsim
