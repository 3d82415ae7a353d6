// Things that must go when this process does. A second process, the janitor, removes them after a kill.
#pragma once

#include "sim/support/files.h"

namespace gfxsim {

/// A temporary folder, which is removed with its contents.
class ScratchFolder {
 public:
  /// Throws `InputError`.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A child that leads a process group. It is killed with all that it started.
class ProcessGroup {
 public:
  explicit ProcessGroup(int leader);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup();

  int leader() const { return leader_; }

 private:
  int leader_;
};

}  // namespace gfxsim
