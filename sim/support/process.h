// A child process, which never outlives this one.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gfxsim {

/// Throws `std::system_error` from `errno` if a system call's result is negative.
long or_errno(long result);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(static_cast<int>(or_errno(number))) {}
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
  // In place of a descriptor: the other end of `socket()`, and /dev/null.
  static constexpr int kSocket = -1;
  static constexpr int kNowhere = -2;

  struct Options {
    std::map<std::string, std::string> environment;  // besides this process's
    std::map<int, int> descriptors;                  // ours, by the number that each has in the child
    /// The process group that it joins, or 0 to lead one. In ours, it dies with the thread that started it.
    std::optional<int> group;
  };

  /// The program is looked for on the PATH. Throws `InputError` if it cannot be started.
  Process(const std::vector<std::string>& arguments, const Options& options);
  /// Kills it if it still runs.
  ~Process();

  int id() const { return id_; }
  /// A socket, unlike a pipe, can be written without SIGPIPE when the child has died.
  int socket() const { return socket_->number(); }
  /// The next piece from the socket, which is empty at the end; or nothing, if the deadline passes first.
  std::optional<std::string> receive(std::chrono::steady_clock::time_point deadline) const;
  Ending wait();

 private:
  int id_ = 0;
  std::optional<Descriptor> socket_;
  std::optional<Ending> ending_;
};

}  // namespace gfxsim
