#include "sim/support/file_set.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sim/support/errors.h"
#include "sim/support/file_use.h"

namespace gfxsim {
namespace {

/// Each holds a descriptor.
constexpr std::size_t kMostDrafts = 256;

int open_stream(const fs::path& path) {
  if (path == "-" || path == "/dev/stdout") return dup(STDOUT_FILENO);
  if (path == "/dev/stderr") return dup(STDERR_FILENO);
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
}

}  // namespace

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr" || path.parent_path() == "/dev/fd" ||
         (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

fs::path destination_of(const fs::path& path) try {
  constexpr int kMostLinks = 40;
  fs::path destination = fs::weakly_canonical(fs::absolute(path));
  // That stops at a link to a file that is not there yet.
  for (int links = 0; links < kMostLinks && fs::is_symlink(destination); ++links)
    destination = fs::weakly_canonical(destination.parent_path() / fs::read_symlink(destination));
  return destination;
} catch (const std::system_error& error) {
  throw InputError(cannot_write(path, error));
}

void write_all(const Descriptor& file, std::string_view contents) {
  while (!contents.empty())
    contents.remove_prefix(
        or_errno(TEMP_FAILURE_RETRY(write(file.number(), contents.data(), contents.size()))));
}

std::string cannot_write(const fs::path& path, const std::system_error& error) {
  return fmt::format("{}: cannot write it: {}", path.string(), error.code().message());
}

FileSet::Draft::Draft(fs::path asked) : path(std::move(asked)) {
  const fs::path folder = destination.parent_path();
  fs::create_directories(folder);
  // Only /proc can give a nameless file its name.
  const int nameless =
      fs::exists("/proc/self/fd") ? open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
  file.emplace(nameless >= 0 ? nameless
                             : open(temporary.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  if (struct stat earlier{}; stat(destination.c_str(), &earlier) == 0)
    fchmod(file->number(), earlier.st_mode & ACCESSPERMS);
}

FileSet::Draft::~Draft() { unlink(temporary.c_str()); }

void FileSet::add(const fs::path& path, std::string_view contents) try {
  note_output("", path);
  if (is_stream(path)) return write_all(Descriptor(open_stream(path)), contents);
  if (drafts_.size() == kMostDrafts) publish();
  const Descriptor& file = *drafts_.emplace_back(path).file;
  write_all(file, contents);
  // NFS reports a full disk only when a descriptor is closed.
  or_errno(close(dup(file.number())));
} catch (const std::system_error& error) {
  drafts_.clear();
  throw InputError(cannot_write(path, error));
}

void FileSet::publish() try {
  for (; !drafts_.empty(); drafts_.pop_front()) {
    const Draft& draft = drafts_.front();
    const std::string open_file = fmt::format("/proc/self/fd/{}", draft.file->number());
    if (!fs::exists(draft.temporary))
      or_errno(linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, draft.temporary.c_str(), AT_SYMLINK_FOLLOW));
    fs::rename(draft.temporary, draft.destination);
  }
} catch (const std::system_error& error) {
  throw InputError(cannot_write(drafts_.front().path, error));
}

}  // namespace gfxsim
