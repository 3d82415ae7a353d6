// Keeps from the JSON library what would cost it too much: it copies values recursively, and searches an
// object for each key that it adds.
#pragma once

#include "sim/support/files.h"

namespace gfxsim {

/// Throws `InputError`, without naming a file. Whether the text is JSON at all is left to the parser.
void check_json_limits(std::string_view text);

/// The text of a file that is within those limits. Throws `InputError`.
std::string read_json_text(const fs::path& file, u64 most_bytes);

}  // namespace gfxsim
