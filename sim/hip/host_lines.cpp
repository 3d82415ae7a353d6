#include "sim/hip/host_lines.h"

#include <fmt/format.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>

#include "sim/code/loader.h"
#include "sim/support/files.h"
#include "sim/support/text.h"

namespace gfxsim::hip {
namespace {

bool is_of_system(const std::string& name) {
  return name.starts_with("libc.so") || name.starts_with("libstdc++.so") || name.starts_with("ld-linux");
}

bool is_plumbing(const llvm::DILineInfo& frame) {
  return mentions(frame.FunctionName, "__device_stub__") || frame.FunctionName == "_start" ||
         mentions(frame.FileName, "/include/hip/") || mentions(frame.FileName, "/include/c++/");
}

}  // namespace

HostLines::HostLines()
    : symbolizer_(std::make_unique<llvm::symbolize::LLVMSymbolizer>(
          llvm::symbolize::LLVMSymbolizer::Options{.Demangle = false})) {}

HostLines::~HostLines() = default;

void HostLines::resolve(ProgramCall& call) {
  constexpr std::size_t kMostEntries = 5;
  std::vector<std::string> entries;
  std::string library;  // of the last entry, if that has no line
  for (const std::string& frame : call.stack) {
    const std::size_t space = frame.find(' ');
    const u64 address = to_number<u64>(frame.substr(0, space), 16).value_or(0);
    const std::string file = frame.substr(space + 1);
    const std::string name = fs::path(file).filename();
    if (is_of_system(name)) continue;
    const llvm::DIInliningInfo calls =
        llvm::expectedToOptional(symbolizer_->symbolizeInlinedCode(file, {address}))
            .value_or(llvm::DIInliningInfo());
    for (u32 index = 0; index < std::max(calls.getNumberOfFrames(), 1U); ++index) {
      const llvm::DILineInfo line =
          index < calls.getNumberOfFrames() ? calls.getFrame(index) : llvm::DILineInfo();
      if (is_plumbing(line)) continue;
      if (line.Line == 0 && library == file) entries.pop_back();
      library = line.Line == 0 && mentions(name, ".so") ? file : "";
      entries.push_back(line.Line != 0 ? fmt::format("{}:{}", line.FileName, line.Line)
                        : line.FunctionName != llvm::DILineInfo::BadString
                            ? readable_name(line.FunctionName)
                            : fmt::format("{}+{:#x}", name, address));
    }
    if (entries.size() > kMostEntries) break;
  }
  entries.resize(std::min(entries.size(), kMostEntries));
  call.stack = std::move(entries);
}

}  // namespace gfxsim::hip
