#include "sim/code/source_lines.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Support/CrashRecoveryContext.h>
#include <llvm/Support/MemoryBuffer.h>

#include "sim/code/elf.h"
#include "sim/support/files.h"

namespace gfxsim {
namespace {

using Sections = llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>>;

/// LLVM's reader of whole object files trusts sizes, so it is given only what a line table needs.
Sections line_sections(const CodeObject& object) try {
  constexpr u64 kMostCompression = 1000;
  Sections sections;
  const ElfFile elf = checked(ElfFile::create(object.bytes()));
  for (const auto& section : checked(elf.sections())) {
    const llvm::StringRef name = checked(elf.getSectionName(section));
    if (!llvm::is_contained({".debug_info", ".debug_abbrev", ".debug_line", ".debug_line_str", ".debug_str",
                             ".debug_str_offsets"},
                            name))
      continue;
    llvm::StringRef contents = llvm::toStringRef(checked(elf.getSectionContents(section)));
    std::string unpacked;
    if ((section.sh_flags & llvm::ELF::SHF_COMPRESSED) != 0) {
      auto decompressor = checked(llvm::object::Decompressor::create(name, contents, true, true));
      if (decompressor.getDecompressedSize() > kMostCompression * contents.size() ||
          llvm::errorToBool(decompressor.resizeAndDecompress(unpacked)))
        return {};
      contents = unpacked;
    }
    sections[name.drop_front()] = llvm::MemoryBuffer::getMemBufferCopy(contents);
  }
  return sections;
} catch (const InputError&) {
  return {};
}

/// Each unit's line table is asked directly, since that needs no tree of functions.
void look_up_lines(llvm::DWARFContext& dwarf, std::span<const u64> addresses,
                   std::vector<std::string>& lines) {
  for (const auto& unit : dwarf.compile_units()) {
    const llvm::DWARFDebugLine::LineTable* table = dwarf.getLineTableForUnit(unit.get());
    for (std::size_t index = 0; table != nullptr && index < addresses.size(); ++index) {
      llvm::DILineInfo line;
      if (lines[index].empty() &&
          table->getFileLineInfoForAddress({addresses[index]}, false, unit->getCompilationDir(),
                                           llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath,
                                           line) &&
          line.Line != 0)
        lines[index] = line.FileName + ":" + std::to_string(line.Line);
    }
  }
}

}  // namespace

std::vector<std::string> source_lines(const CodeObject& object, std::span<const u64> addresses) {
  std::vector<std::string> lines(addresses.size());
  const Sections sections = line_sections(object);
  const auto dwarf = llvm::DWARFContext::create(sections, 8, true, llvm::consumeError, llvm::consumeError);
  // LLVM crashes on some damaged debug information, which should cost the line and nothing more.
  llvm::CrashRecoveryContext::Enable();
  llvm::CrashRecoveryContext().RunSafely([&] { look_up_lines(*dwarf, addresses, lines); });
  return lines;
}

std::string source_line(const CodeObject& object, u64 address) {
  return source_lines(object, {&address, 1})[0];
}

std::string short_source(const std::string& source) {
  std::error_code ignored;
  const std::string here = fs::current_path(ignored).string() + "/";
  return here.size() > 1 && source.starts_with(here) ? source.substr(here.size()) : source;
}

}  // namespace gfxsim
