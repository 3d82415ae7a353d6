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

/// LLVM's reader of whole object files trusts sizes, so it is given only what lines and inlined calls need.
Sections line_sections(const CodeObject& object) try {
  constexpr u64 kMostCompression = 1000;
  Sections sections;
  const ElfFile elf = checked(ElfFile::create(object.bytes()));
  for (const auto& section : checked(elf.sections())) {
    const llvm::StringRef name = checked(elf.getSectionName(section));
    if (!llvm::is_contained({".debug_info", ".debug_abbrev", ".debug_line", ".debug_line_str", ".debug_str",
                             ".debug_str_offsets", ".debug_addr", ".debug_ranges", ".debug_rnglists"},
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

constexpr auto kWholePaths = llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath;

std::string text_of(const llvm::DILineInfo& line) { return line.FileName + ":" + std::to_string(line.Line); }

}  // namespace

struct SourceMap::Dwarf {
  /// LLVM crashes on some damaged debug information, which should cost the lines and nothing more.
  void read(llvm::function_ref<void()> work) {
    llvm::CrashRecoveryContext::Enable();
    is_damaged = is_damaged || !llvm::CrashRecoveryContext().RunSafely(work);
  }

  Sections sections;
  std::unique_ptr<llvm::DWARFContext> context =
      llvm::DWARFContext::create(sections, 8, true, llvm::consumeError, llvm::consumeError);
  bool is_damaged = false;
};

SourceMap::SourceMap(const CodeObject& object) : dwarf_(new Dwarf{line_sections(object)}) {}

SourceMap::~SourceMap() = default;

/// Each unit's line table is asked directly, since assembly has no tree of functions.
std::string SourceMap::line_at(u64 address) {
  std::string found;
  dwarf_->read([&] {
    for (const auto& unit : dwarf_->context->compile_units()) {
      const llvm::DWARFDebugLine::LineTable* table = dwarf_->context->getLineTableForUnit(unit.get());
      llvm::DILineInfo line;
      if (found.empty() && table != nullptr &&
          table->getFileLineInfoForAddress({address}, false, unit->getCompilationDir(), kWholePaths, line) &&
          line.Line != 0)
        found = text_of(line);
    }
  });
  return found;
}

std::vector<std::string> SourceMap::chain_at(u64 address) {
  std::vector<std::string> chain;
  if (std::string line = line_at(address); !line.empty()) chain.push_back(std::move(line));
  dwarf_->read([&] {
    const llvm::DIInliningInfo calls =
        dwarf_->context->getInliningInfoForAddress({address}, {kWholePaths, llvm::DINameKind::None});
    for (u32 frame = 1; frame < calls.getNumberOfFrames(); ++frame) {
      const std::string line = text_of(calls.getFrame(frame));
      if (calls.getFrame(frame).Line != 0 && (chain.empty() || chain.back() != line)) chain.push_back(line);
    }
  });
  return chain;
}

std::vector<std::string> source_lines(const CodeObject& object, std::span<const u64> addresses) {
  SourceMap sources(object);
  std::vector<std::string> lines;
  for (const u64 address : addresses) lines.push_back(sources.line_at(address));
  return lines;
}

std::string source_line(const CodeObject& object, u64 address) { return SourceMap(object).line_at(address); }

std::string short_source(const std::string& source) {
  std::error_code ignored;
  const std::string here = fs::current_path(ignored).string() + "/";
  return here.size() > 1 && source.starts_with(here) ? source.substr(here.size()) : source;
}

}  // namespace gfxsim
