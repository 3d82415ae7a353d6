// Reading back the .npy files that gfxsim saves.
#pragma once

#include "sim/launch/npy.h"

namespace gfxsim::test {

/// As real f64, or with two parts as complex.
inline ref::Values read_npy_values(const fs::path& path, const ref::Coordinates& shape, int parts) {
  return as_values(read_npy(path, shape, {&ref::element(parts == 2 ? "c64" : "f64")}));
}

}  // namespace gfxsim::test
