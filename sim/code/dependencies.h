// What a compile depends on besides its source and its options.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "sim/support/files.h"

namespace gfxsim {

/// The files that a rule for Make lists, as clang writes it.
std::set<fs::path> prerequisites_in(std::string_view rule);

/// The text of preprocessed C or of LLVM IR as the assembler would see its strings: with neighbours joined,
/// and escapes undone.
std::string plain_c_strings(std::string_view preprocessed);
std::string plain_ir_strings(std::string_view module);

/// The files that `.include` and `.incbin` may take from `folders`, directly or not; nothing if the text has
/// neither. The assembler does not tell, and a macro can build a name, so the set may be incomplete.
std::optional<std::set<fs::path>> assembler_includes(std::string_view text,
                                                     const std::vector<fs::path>& folders);

/// The sizes and dates of clang, its linker, its libraries and its configuration files.
std::string compiler_stamp(const fs::path& clang);

}  // namespace gfxsim
