// Devices as users call them.
#pragma once

#include <algorithm>

#include "sim/support/spelling.h"
#include "sim/timing/device.h"

namespace gfxsim::timing {

/// The bundled device that a name such as "MI355" or "MI300X:xnack-" stands for, if there is just one.
inline const Device* find_product(std::string_view name) {
  const auto is_named = [&](const auto& entry) {
    return names_product(name.substr(0, name.find(':')), entry.first);
  };
  const auto& devices = bundled_devices();
  return std::ranges::count_if(devices, is_named) == 1 ? &std::ranges::find_if(devices, is_named)->second
                                                       : nullptr;
}

}  // namespace gfxsim::timing
