// The results of a sweep so far, on disk, so that one that is killed can go on where it was.
#pragma once

#include <fstream>
#include <mutex>
#include <unordered_map>

#include "sim/code/files.h"
#include "sim/sweep/results.h"

namespace gfxsim::sweep {

/// A line of JSON for each case, under a key that covers all that the result depends on.
class Journal {
 public:
  /// Throws `InputError` if the file cannot be written, or is something else.
  explicit Journal(fs::path path);

  const Result* find(const std::string& key) const;
  /// From any thread.
  void add(const std::string& key, const Result& result);
  void remove();

 private:
  void append(const std::string& line);

  fs::path path_;
  std::unordered_map<std::string, Result> earlier_;
  std::mutex mutex_;
  std::ofstream file_;
};

}  // namespace gfxsim::sweep
