#include "sim/support/file_set.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

#include "sim/support/errors.h"
#include "sim/support/file_use.h"

namespace gfxsim {
namespace {

/// Each holds a descriptor.
constexpr std::size_t kMostDrafts = 256;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

[[noreturn]] void cannot_write(const fs::path& path, const std::system_error& error) {
  throw InputError(fmt::format("{}: cannot write it: {}", path.string(), error.code().message()));
}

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
  cannot_write(path, error);
}

void write_all(const Descriptor& file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file.number(), contents.data(), contents.size()));
    if (count < 0) throw_errno();
    contents.remove_prefix(count);
  }
}

FileSet::Draft::Draft(fs::path path) : path_(std::move(path)), destination_(destination_of(path_)) {
  const fs::path folder = destination_.parent_path();
  fs::create_directories(folder);
  std::random_device random;
  temporary_ = folder / fmt::format(".gfxsim-{:08x}{:08x}.tmp", random(), random());
  // Only /proc can give a nameless file its name.
  const int nameless =
      fs::exists("/proc/self/fd") ? open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
  is_named_ = nameless < 0;
  file_.emplace(is_named_ ? open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666)
                          : nameless);
  if (struct stat earlier{}; stat(destination_.c_str(), &earlier) == 0)
    fchmod(file_->number(), earlier.st_mode & ACCESSPERMS);
}

FileSet::Draft::~Draft() {
  if (is_named_) unlink(temporary_.c_str());
}

void FileSet::Draft::write(std::string_view contents) const {
  write_all(*file_, contents);
  // NFS reports a full disk only when a descriptor is closed.
  if (close(dup(file_->number())) != 0) throw_errno();
}

void FileSet::Draft::publish() {
  const auto link_as = [&](const fs::path& name) {
    return linkat(AT_FDCWD, fmt::format("/proc/self/fd/{}", file_->number()).c_str(), AT_FDCWD, name.c_str(),
                  AT_SYMLINK_FOLLOW) == 0;
  };
  if (!is_named_) {
    if (link_as(destination_)) return;
    if (errno != EEXIST || !link_as(temporary_)) throw_errno();
    is_named_ = true;
  }
  fs::rename(temporary_, destination_);
  is_named_ = false;
}

void FileSet::add(const fs::path& path, std::string_view contents) try {
  note_output("", path);
  if (is_stream(path)) return write_all(Descriptor(open_stream(path)), contents);
  if (drafts_.size() == kMostDrafts) publish();
  drafts_.emplace_back(path).write(contents);
} catch (const std::system_error& error) {
  drafts_.clear();
  cannot_write(path, error);
}

void FileSet::publish() {
  for (; !drafts_.empty(); drafts_.pop_front()) {
    try {
      drafts_.front().publish();
    } catch (const std::system_error& error) {
      cannot_write(drafts_.front().path(), error);
    }
  }
}

}  // namespace gfxsim
