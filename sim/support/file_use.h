// Which files a command reads and writes, so that no output replaces an input or another output.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "sim/support/files.h"

namespace gfxsim {

/// Watches the thread that made it, and every thread that has no guard of its own, such as a command's
/// workers. Files are the same whatever their paths: links, hard or symbolic, are seen through.
class FileGuard {
 public:
  FileGuard();
  FileGuard(const FileGuard&) = delete;
  FileGuard& operator=(const FileGuard&) = delete;
  ~FileGuard();

  /// Throws the first refusal again, since a sweep takes it for the failure of one case.
  void repeat_refusal() const;

 private:
  friend void note_input(const fs::path& path);
  friend void note_output(const std::string& option, const fs::path& path);

  struct Output {
    std::string option;
    fs::path path;
    fs::path destination;
  };

  void add_input(const std::string& identity, const fs::path& path);
  void add_output(const std::string& identity, const Output& output);
  [[noreturn]] void refuse(const Output& output, const std::string& why);

  FileGuard* outer_;
  std::map<std::string, fs::path> inputs_;  // by identity
  std::map<std::string, Output> outputs_;
  std::optional<std::string> refusal_;
};

// These throw `InputError` where an input and an output, or the outputs of two options, are one file. After
// that, every output is refused. Without a guard they do nothing.

/// `read_file` calls it. It is also for a file that another program reads for us, or that is only named.
void note_input(const fs::path& path);
/// Called before the work, it refuses early. Every write calls it too, with no option.
void note_output(const std::string& option, const fs::path& path);

/// While one exists, it notes what the thread that made it reads through `read_file` or compiles.
class FilesRead {
 public:
  FilesRead();
  FilesRead(const FilesRead&) = delete;
  FilesRead& operator=(const FilesRead&) = delete;
  ~FilesRead();

  /// Of the files' names and contents, whatever their folders and order. A source counts by its code object.
  std::string digest() const;

  static void add(const fs::path& path, std::string_view contents);

 private:
  FilesRead* outer_;
  std::set<std::string> digests_;
};

}  // namespace gfxsim
