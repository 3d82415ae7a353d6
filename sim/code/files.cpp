#include "sim/code/files.h"

#include <fmt/format.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

#include <cerrno>
#include <fstream>

#include "sim/errors.h"

namespace gfxsim {

std::string read_file(const fs::path& path, u64 limit) {
  std::error_code error;
  const u64 size = fs::file_size(path, error);
  if (error) throw InputError(fmt::format("{}: cannot read it: {}", path.string(), error.message()));
  if (size > limit)
    throw InputError(fmt::format("{}: it has {} bytes, and the limit is {}", path.string(), size, limit));
  std::string contents(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), static_cast<std::streamsize>(size))) {
    throw InputError(
        fmt::format("{}: cannot read it: {}", path.string(), std::generic_category().message(errno)));
  }
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code ignored;  // the write reports it
  fs::create_directories(path.parent_path(), ignored);
  llvm::Error error = llvm::writeToOutput(path.string(), [&](llvm::raw_ostream& stream) {
    stream << contents;
    auto& file = static_cast<llvm::raw_fd_ostream&>(stream);
    file.flush();
    const std::error_code failure = file.error();
    file.clear_error();
    return llvm::errorCodeToError(failure);
  });
  if (error)
    throw InputError(fmt::format("{}: cannot write it: {}", path.string(), llvm::toString(std::move(error))));
}

std::string lower_case(std::string_view text) { return llvm::StringRef(text).lower(); }

}  // namespace gfxsim
