// A sweep of every kernel in a library's code object, or in a folder of them.
#pragma once

#include "sim/sweep/plan.h"

namespace gfxsim::sweep {

/// It reads no YAML, so it has only a name.
inline constexpr Format kLibrary{"library"};

/// Whether it is a folder, or has the extension of a code object.
bool names_a_library(const fs::path& path);
/// Those in it and in its subfolders, sorted.
std::vector<fs::path> code_objects_in(const fs::path& folder);

Plan read_library(const fs::path& path, const Overrides& overrides);

}  // namespace gfxsim::sweep
