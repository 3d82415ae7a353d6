// The results of a sweep so far, on disk, so that one that is killed can go on where it was.
#pragma once

#include <mutex>
#include <unordered_map>

#include "sim/support/files.h"
#include "sim/support/process.h"
#include "sim/sweep/results.h"

namespace gfxsim::sweep {

/// A line of JSON for each case, under a key that covers all that the result depends on. Several sweeps may
/// have one open.
class Journal {
 public:
  /// Throws `InputError` if the file cannot be written, is of a later version, or is something else.
  explicit Journal(fs::path path);

  const Result* find(const std::string& key) const;
  /// From any thread. A sweep goes on without its journal, so this does not throw.
  void add(const std::string& key, const Result& result);
  /// Why a result could not be added; empty if all were.
  std::string failure() const;
  void clear();
  /// Leaves it to any other sweep that has it open.
  void remove();

 private:
  void read(std::string_view text);
  void append(const std::string& line);

  fs::path path_;
  std::unordered_map<std::string, Result> earlier_;
  mutable std::mutex mutex_;
  std::optional<Descriptor> file_;
  std::string failure_;
};

}  // namespace gfxsim::sweep
