// Finds the code objects inside offload bundles, and inside the programs and libraries that embed them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/code/target_id.h"
#include "sim/support/errors.h"

namespace gfxsim {

/// The file is sound, and has no kernel for a modelled target.
struct NoKernels : InputError {
  using InputError::InputError;
};

/// Whether the bytes are a bundle or a host ELF file, and not a code object by itself.
bool is_container(std::string_view bytes);

/// Calls `visit` with each code object, whose bytes last only for the call. Throws `InputError` without
/// naming the file.
void for_each_bundled_object(std::string_view bytes,
                             const std::function<void(const TargetId&, std::string_view)>& visit);

/// The code object or the one bundle that starts at `start`, whose size only its headers tell. Throws
/// `InputError` if it is neither.
std::string_view image_at(const void* start);

}  // namespace gfxsim
