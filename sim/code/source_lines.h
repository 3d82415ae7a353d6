// Source lines of instructions, from DWARF.
#pragma once

#include <memory>
#include <string>

#include "sim/code/code_object.h"

namespace gfxsim {

/// For one thread at a time.
class SourceMap {
 public:
  explicit SourceMap(const CodeObject& object);
  ~SourceMap();

  /// "file:line" for an address of the code object, or nothing if it has no line table for it.
  std::string line_at(u64 address);
  /// That line, and then those of the inlined calls that led to it, with the kernel's own last.
  std::vector<std::string> chain_at(u64 address);

 private:
  struct Dwarf;
  std::unique_ptr<Dwarf> dwarf_;
};

/// As `SourceMap::line_at`.
std::string source_line(const CodeObject& object, u64 address);
/// Likewise for many, at far less cost for each.
std::vector<std::string> source_lines(const CodeObject& object, std::span<const u64> addresses);
/// One of those without the working folder.
std::string short_source(const std::string& source);

}  // namespace gfxsim
