#include "sim/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>

#include "sim/support/errors.h"
#include "sim/support/spawning.h"

namespace gfxsim {
namespace {

int or_throw(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index)
    pointers[index] = const_cast<char*>(words[index].c_str());
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(name + "=" + value);
  return entries;
}

Ending wait_for(int child, int flags) {
  siginfo_t end{};
  or_throw(static_cast<int>(TEMP_FAILURE_RETRY(waitid(P_PID, child, &end, WEXITED | flags))));
  const int number = end.si_status;
  if (end.si_code == CLD_EXITED) return {number, fmt::format("exited with {}", number)};
  return {128 + number, fmt::format("was killed by signal {} ({})", number, strsignal(number))};
}

Descriptor::Descriptor(int number) : number_(or_throw(number)) {}
Descriptor::~Descriptor() { close(number_); }

// posix_spawn cannot tie the child's life to ours.
Process::Process(const std::vector<std::string>& arguments, const Options& options) {
  const std::vector<std::string> environment = environment_with(options.environment);
  const std::vector<char*> words = pointers_to(arguments);
  const std::vector<char*> entries = pointers_to(environment);
  std::array<int, 2> ends{};
  or_throw(pipe2(ends.data(), O_CLOEXEC));
  const Descriptor failures(ends[0]);
  std::optional<Descriptor> childs_end(std::in_place, ends[1]);
  id_ = or_throw(fork());
  if (id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto& [there, here] : options.descriptors) dup2(here, there);
    execvpe(words[0], words.data(), entries.data());
    _exit(static_cast<int>(write(ends[1], &errno, sizeof errno)));
  }
  childs_end.reset();
  int failure = 0;
  if (read(failures.number(), &failure, sizeof failure) > 0) {
    wait();
    throw InputError(
        fmt::format("{}: cannot start it: {}", arguments[0], std::generic_category().message(failure)));
  }
}

Process::~Process() {
  if (ending_) return;
  kill(id_, SIGKILL);
  // One that is stuck in a GPU driver may take minutes to die, and is left to it.
  constexpr int kMostMilliseconds = 2000;
  for (int waited = 0; waited < kMostMilliseconds && waitpid(id_, nullptr, WNOHANG) == 0; ++waited)
    usleep(1000);
}

Ending Process::wait() {
  if (!ending_) ending_ = wait_for(id_);
  return *ending_;
}

}  // namespace gfxsim
