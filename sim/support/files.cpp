#include "sim/support/files.h"

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>

#include <cerrno>
#include <fstream>
#include <random>

#include "sim/support/errors.h"
#include "sim/support/file_set.h"
#include "sim/support/file_use.h"
#include "sim/support/host_limits.h"

namespace gfxsim {

std::string read_file(const fs::path& path, u64 limit) {
  note_input(path);
  std::string contents = read_unnoted_file(path, limit);
  FilesRead::add(path, contents);
  return contents;
}

std::string read_unnoted_file(const fs::path& path, u64 limit) {
  std::error_code error;
  // A device may never end, and opening a FIFO waits for a writer.
  if (const fs::file_status status = fs::status(path, error); !error && !fs::is_regular_file(status)) {
    throw InputError("{}: cannot read it: it is {}", path.string(),
                     fs::is_directory(status) ? "a folder" : "not a regular file");
  }
  const u64 size = fs::file_size(path, error);
  if (error) throw InputError("{}: cannot read it: {}", path.string(), error.message());
  if (size > limit) throw InputError("{}: it has {} bytes, and the limit is {}", path.string(), size, limit);
  std::string contents;
  try {
    contents.resize(size);
  } catch (const std::bad_alloc&) {
    throw InputError(path.string() + ": " + lack_of_memory(fmt::format("its {} bytes", size)));
  }
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), static_cast<std::streamsize>(size)))
    throw InputError("{}: cannot read it: {}", path.string(), std::generic_category().message(errno));
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  FileSet file;
  file.add(path, contents);
  file.publish();
}

std::string random_name() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::string lower_case(std::string_view text) { return llvm::StringRef(text).lower(); }

}  // namespace gfxsim
