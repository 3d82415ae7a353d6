// Users' text, made harmless for a terminal, a page or a spreadsheet.
#pragma once

#include <string>
#include <string_view>

namespace gfxsim {

/// Writes control characters, other than those in `kept`, and bytes that are not UTF-8, as `\x1b`.
std::string printable(std::string_view text, std::string_view kept = "\n\t");

/// One word for a POSIX shell, or for bash if it is not printable.
std::string shell_word(std::string_view word);

}  // namespace gfxsim
