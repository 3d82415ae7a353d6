// Files that belong together. None appears until all are written.
#pragma once

#include <list>

#include "sim/support/files.h"
#include "sim/support/process.h"

namespace gfxsim {

/// Whether it is a device, a pipe or standard output, which is written to and not replaced.
bool is_stream(const fs::path& path);
/// The file that a write to `path` makes or replaces: absolute, and past any symbolic link. Throws
/// `InputError`.
fs::path destination_of(const fs::path& path);

/// Throws `std::system_error`.
void write_all(const Descriptor& file, std::string_view contents);
std::string cannot_write(const fs::path& path, const std::system_error& error);

/// Both methods throw `InputError`. Without `publish`, earlier files stay as they were.
class FileSet {
 public:
  /// A device, a pipe, or `-` for standard output, is written to at once.
  void add(const fs::path& path, std::string_view contents);
  void publish();

 private:
  /// It has no name where the file system allows that, so that not even a kill leaves it behind.
  struct Draft {
    explicit Draft(fs::path asked);
    ~Draft();

    fs::path path;
    fs::path destination = destination_of(path);
    fs::path temporary = destination.parent_path() / (".gfxsim-" + random_name() + ".tmp");
    std::optional<Descriptor> file;
  };

  std::list<Draft> drafts_;
};

}  // namespace gfxsim
