// A temporary folder, and the compilers that work in it. Both go when this process does, even by `kill -9`.
#pragma once

#include "sim/support/files.h"
#include "sim/support/process.h"

namespace gfxsim {

class ScratchFolder {
 public:
  /// Throws `InputError`.
  ScratchFolder();
  ~ScratchFolder();

  const fs::path& path() const { return path_; }
  /// Starts a program with this as its TMPDIR, and its standard streams on its socket. It runs in the
  /// folder's process group, so Ctrl-C does not reach it, and is not taken for a compile that failed.
  Process start(const std::vector<std::string>& arguments, int errors = Process::kSocket) const;

 private:
  fs::path path_;
  Process group_leader_;
};

}  // namespace gfxsim
