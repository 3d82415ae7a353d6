#include "sim/support/file_use.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <mutex>
#include <utility>

#include "sim/support/digest.h"
#include "sim/support/errors.h"
#include "sim/support/file_set.h"

namespace gfxsim {
namespace {

thread_local FileGuard* own_guard = nullptr;
thread_local FilesRead* innermost_reads = nullptr;

struct Guards {
  std::mutex mutex;  // for the guards' members too
  std::set<FileGuard*> all;
};

Guards& guards() {
  // It is never destroyed, since programs call HIP from their own destructors.
  static Guards& kept = *new Guards;
  return kept;
}

template <class Visit>
void for_each_guard(Visit visit) {
  const std::scoped_lock lock(guards().mutex);
  for (FileGuard* guard : guards().all) {
    if (own_guard == nullptr || guard == own_guard) visit(*guard);
  }
}

std::optional<std::string> inode_of(const fs::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return std::nullopt;
  return fmt::format("{}:{}", file.st_dev, file.st_ino);
}

}  // namespace

FileGuard::FileGuard() : outer_(std::exchange(own_guard, this)) {
  const std::scoped_lock lock(guards().mutex);
  guards().all.insert(this);
}

FileGuard::~FileGuard() {
  own_guard = outer_;
  const std::scoped_lock lock(guards().mutex);
  guards().all.erase(this);
}

void FileGuard::repeat_refusal() const {
  const std::scoped_lock lock(guards().mutex);
  if (refusal_) throw InputError(*refusal_);
}

void FileGuard::refuse(const Output& output, const std::string& why) {
  if (!refusal_) {
    refusal_ = fmt::format("{}{}{}: {}; choose another name", output.option, output.option.empty() ? "" : " ",
                           output.path.string(), why);
  }
  throw InputError(*refusal_);
}

// The number of a file that was deleted may since have gone to another, so each match is looked at again.
void FileGuard::add_input(const std::string& identity, const fs::path& path) {
  inputs_.insert_or_assign(identity, path);
  if (const auto output = outputs_.find(identity);
      output != outputs_.end() && inode_of(output->second.destination) == identity)
    refuse(output->second, "it would overwrite the input " + path.string());
}

void FileGuard::add_output(const std::string& identity, const Output& output) {
  if (refusal_) throw InputError(*refusal_);
  if (const auto input = inputs_.find(identity);
      input != inputs_.end() && inode_of(input->second) == identity)
    refuse(output, "it would overwrite the input " + input->second.string());
  if (output.option.empty()) return;
  const Output& first = outputs_.try_emplace(identity, output).first->second;
  if (first.option != output.option)
    refuse(output, fmt::format("it is the file of {} {} too", first.option, first.path.string()));
}

void note_input(const fs::path& path) {
  if (const auto identity = inode_of(path))
    for_each_guard([&](FileGuard& guard) { guard.add_input(*identity, path); });
}

void note_output(const std::string& option, const fs::path& path) {
  if (is_stream(path)) return;
  const FileGuard::Output output{option, path, destination_of(path)};
  const std::string identity = inode_of(output.destination).value_or(output.destination);
  for_each_guard([&](FileGuard& guard) { guard.add_output(identity, output); });
}

FilesRead::FilesRead() : outer_(std::exchange(innermost_reads, this)) {}

FilesRead::~FilesRead() { innermost_reads = outer_; }

std::string FilesRead::digest() const { return digest_of_parts({digests_.begin(), digests_.end()}); }

void FilesRead::add(const fs::path& path, std::string_view contents) {
  if (innermost_reads == nullptr) return;
  const std::string digest = digest_of_parts({path.filename().native(), contents});
  for (FilesRead* reads = innermost_reads; reads != nullptr; reads = reads->outer_)
    reads->digests_.insert(digest);
}

}  // namespace gfxsim
