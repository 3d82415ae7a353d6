// NumPy's .npy files.
#pragma once

#include "sim/launch/exact_values.h"
#include "sim/support/files.h"

namespace gfxsim {

/// The tensor that an array is read for. Raw bytes are taken for the bits of its type, where that is bf16 or
/// of 8 bits.
struct NpyUse {
  const ref::Element* type;
  bool is_scaled = false;  // the array holds the elements times their scales
};

/// The elements of an array, which must have `shape`; leading axes of size 1 may be left out.
ExactValues read_npy(const fs::path& path, const ref::Coordinates& shape, const NpyUse& use);

/// Writes the last `axes` axes of `shape`. A type that NumPy lacks is widened to f32, or to a whole byte.
void write_npy(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
               std::size_t axes, const ref::Element& type);
/// What `write_npy` would write.
std::string npy_contents(const fs::path& path, const ref::Values& values, const ref::Coordinates& shape,
                         std::size_t axes, const ref::Element& type);
/// Of a tensor in memory, with 64-bit integers kept whole.
std::string npy_contents(const fs::path& path, const ref::Tensor& tensor, const ref::Stored& stored,
                         std::size_t axes);

}  // namespace gfxsim
