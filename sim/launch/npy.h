// NumPy's .npy files.
#pragma once

#include "host_ref/values.h"
#include "sim/code/files.h"

namespace gfxsim {

/// The values of an array, which must have `shape`; leading axes of size 1 may be left out.
ref::Values read_npy(const fs::path& path, const ref::Coordinates& shape, int parts);

/// Writes the last `axes` axes of `shape`. A type that NumPy lacks is widened to f32, or to a whole byte.
void write_npy(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
               std::size_t axes, const ref::Element& type);
/// What `write_npy` would write.
std::string npy_contents(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
                         std::size_t axes, const ref::Element& type);

}  // namespace gfxsim
