// A child process, which never outlives this one.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gfxsim {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Throws `std::system_error` from `errno` if `number` is negative.
  explicit Descriptor(int number);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int number() const { return number_; }

 private:
  int number_;
};

struct Ending {
  int exit_code = 0;  // as a shell gives it: after a signal, 128 more than its number
  std::string words;  // "exited with 3", or "was killed by signal 6 (Aborted)"
};

class Process {
 public:
  struct Options {
    std::map<std::string, std::string> environment;  // besides this process's
    std::map<int, int> descriptors;                  // ours, by the number that each has in the child
  };

  /// The program is looked for on the PATH. Throws `InputError` if it cannot be started.
  Process(const std::vector<std::string>& arguments, const Options& options);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills it if it still runs.
  ~Process();

  Ending wait();

 private:
  int id_ = 0;
  std::optional<Ending> ending_;
};

}  // namespace gfxsim
