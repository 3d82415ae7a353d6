#include "sim/code/source_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace gfxsim {

std::vector<std::string> source_lines(const CodeObject& object, std::span<const u64> addresses) {
  std::vector<std::string> lines(addresses.size());
  auto file = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object.bytes(), object.name())));
  if (!file) return lines;
  // Damaged debug information costs the line, and nothing more.
  const auto dwarf = llvm::DWARFContext::create(**file, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                                nullptr, "", llvm::consumeError, llvm::consumeError);
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    const auto line =
        dwarf->getLineInfoForAddress({addresses[index], llvm::object::SectionedAddress::UndefSection},
                                     {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
    if (line && line->Line != 0) lines[index] = line->FileName + ":" + std::to_string(line->Line);
  }
  return lines;
}

std::string source_line(const CodeObject& object, u64 address) {
  return source_lines(object, {&address, 1})[0];
}

}  // namespace gfxsim
