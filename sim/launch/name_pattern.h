// Patterns over kernel names, by which calling conventions recognise kernels and read their parameters.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "isa_models/types.h"

namespace gfxsim {

/// `*` stands for any text, and `{NAME}` for a number, which `n` or `-` before it makes negative. The whole
/// name must match. Gives the numbers by name.
std::optional<std::map<std::string, i64>> match_name(std::string_view pattern, std::string_view name);

}  // namespace gfxsim
