#include "sim/code/source_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

namespace gfxsim {

std::string source_line(const CodeObject& object, u64 address) {
  auto file = llvm::expectedToOptional(
      llvm::object::ObjectFile::createObjectFile(llvm::MemoryBufferRef(object.bytes(), object.name())));
  if (!file) return "";
  // Damaged debug information costs the line, and nothing more.
  const auto dwarf = llvm::DWARFContext::create(**file, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                                nullptr, "", llvm::consumeError, llvm::consumeError);
  const auto line =
      dwarf->getLineInfoForAddress({address, llvm::object::SectionedAddress::UndefSection},
                                   {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
  return line && line->Line != 0 ? line->FileName + ":" + std::to_string(line->Line) : "";
}

}  // namespace gfxsim
