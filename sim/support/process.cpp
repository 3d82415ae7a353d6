#include "sim/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](auto& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

/// Returns the child's id, or throws. posix_spawn cannot tie the child's life to ours, and fork would stall
/// a sweep's other threads.
int spawn(char* const* words, char* const* environment, const Process::Options& options, int socket) {
  volatile int failure = 0;
  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions): the child makes only system calls
  if (id == 0) {
    options.group ? setpgid(0, *options.group) : prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto& [there, here] : options.descriptors) {
      const int ours = here == Process::kNowhere ? open("/dev/null", O_WRONLY | O_CLOEXEC) : here;
      fcntl(dup2(here == Process::kSocket ? socket : ours, there), F_SETFD, 0);
    }
    execvpe(words[0], words, environment);
    failure = errno;
    _exit(127);
  }
  if (id > 0 && failure == 0) return id;
  const std::string why = std::generic_category().message(id < 0 ? errno : failure);
  if (id > 0) waitpid(id, nullptr, 0);
  throw InputError("{}: cannot start it: {}", words[0], why);
}

}  // namespace

long or_errno(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

Descriptor::~Descriptor() { close(number_); }

Process::Process(const std::vector<std::string>& arguments, const Options& options) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!options.environment.contains({*entry, std::strcspn(*entry, "=")})) environment.emplace_back(*entry);
  }
  for (const auto& [name, value] : options.environment) environment.push_back(name + "=" + value);
  std::array<int, 2> ends{};
  or_errno(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  socket_.emplace(ends[0]);
  id_ = spawn(pointers_to(arguments).data(), pointers_to(environment).data(), options,
              Descriptor(ends[1]).number());
}

Process::~Process() {
  if (ending_) return;
  kill(id_, SIGKILL);
  // One that is stuck in a GPU driver may take minutes to die, and is left to it.
  constexpr int kMostMilliseconds = 2000;
  for (int waited = 0; waited < kMostMilliseconds && waitpid(id_, nullptr, WNOHANG) == 0; ++waited)
    usleep(1000);
}

std::optional<std::string> Process::receive(std::chrono::steady_clock::time_point deadline) const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  pollfd waiting{socket(), POLLIN, 0};
  if (left.count() <= 0 || TEMP_FAILURE_RETRY(poll(&waiting, 1, left.count())) == 0) return std::nullopt;
  std::array<char, 4096> piece{};
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket(), piece.data(), piece.size()));
  return std::string(piece.data(), std::max<ssize_t>(count, 0));
}

Ending Process::wait() {
  if (ending_) return *ending_;
  siginfo_t end{};
  or_errno(TEMP_FAILURE_RETRY(waitid(P_PID, id_, &end, WEXITED)));
  const int number = end.si_status;
  if (end.si_code == CLD_EXITED) return *(ending_ = {number, fmt::format("exited with {}", number)});
  return *(ending_ = {128 + number, fmt::format("was killed by signal {} ({})", number, strsignal(number))});
}

}  // namespace gfxsim
