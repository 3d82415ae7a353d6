// Commas that separate a list's items, and commas that may separate a number's thousands.
#pragma once

#include <string_view>

#include "sim/support/files.h"

namespace gfxsim {

/// For a list on the command line. Throws `std::invalid_argument` if it looks like `1,024` or `8,192`, and
/// not like `128,256`.
void refuse_thousands(std::string_view list);

/// The same for the numbers in a YAML file, where `[1,024]` is a list too. Throws `InputError`, with the
/// line.
void refuse_thousands_in(const fs::path& file);

}  // namespace gfxsim
