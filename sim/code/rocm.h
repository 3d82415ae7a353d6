// ROCm's own headers and device library, for the sources that need more than ours.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/support/files.h"

namespace gfxsim {

struct Rocm {
  /// The folder that holds hip/hip_runtime.h.
  fs::path headers;
  /// The files of bitcode that a kernel is linked with.
  std::vector<fs::path> device_library;

  /// HIP's major and minor version.
  std::pair<int, int> version() const;
  /// What clang needs to compile HIP with these.
  std::vector<std::string> flags() const;
};

/// That under ROCM_PATH if it is set, or else in one of the usual places.
std::optional<Rocm> find_rocm();

/// A sentence for when there is none.
std::string how_to_get_rocm();

}  // namespace gfxsim
