// Source lines of instructions, from DWARF.
#pragma once

#include <string>

#include "sim/code/code_object.h"

namespace gfxsim {

/// "file:line" for an address of the code object, or nothing if it has no line table for it.
std::string source_line(const CodeObject& object, u64 address);
/// Likewise for many, at far less cost for each.
std::vector<std::string> source_lines(const CodeObject& object, std::span<const u64> addresses);
/// One of those without the working folder.
std::string short_source(const std::string& source);

}  // namespace gfxsim
