#include "sim/support/janitor.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <set>

#include "sim/support/errors.h"

namespace gfxsim {
namespace {

/// Each message is + or -, and then a group's number or a folder's absolute path.
[[noreturn]] void clear_up_after(int socket) {
  // What kills its parent by group, terminal or name must not kill it too.
  setsid();
  prctl(PR_SET_NAME, "janitor");
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  dup2(socket, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  std::set<std::string> groups;
  std::set<std::string> folders;
  std::array<char, PATH_MAX + 1> message{};
  for (ssize_t size = 0;
       (size = TEMP_FAILURE_RETRY(read(STDIN_FILENO, message.data(), message.size()))) > 1;) {
    const std::string name(message.data() + 1, size - 1);
    std::set<std::string>& names = name.starts_with('/') ? folders : groups;
    if (message[0] == '+') {
      names.insert(name);
    } else {
      names.erase(name);
    }
  }
  for (const std::string& group : groups) kill(-std::stoi(group), SIGKILL);
  constexpr useconds_t kTimeToDie = 50'000;
  if (!groups.empty()) usleep(kTimeToDie);
  std::error_code ignored;
  for (const std::string& folder : folders) fs::remove_all(folder, ignored);
  _exit(0);
}

class Janitor {
 public:
  Janitor() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
    id_ = fork();
    if (id_ == 0) clear_up_after(ends[1]);
    close(ends[1]);
    socket_ = ends[0];
  }
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor() {
    if (getpid() != owner_ || id_ <= 0) return;
    shutdown(socket_, SHUT_WR);
    waitpid(id_, nullptr, 0);
  }

  /// Without a janitor, everything but a kill is still cleared up after.
  void tell(const std::string& message) const { send(socket_, message.data(), message.size(), MSG_NOSIGNAL); }

 private:
  pid_t owner_ = getpid();
  pid_t id_ = -1;
  int socket_ = -1;
};

const Janitor& janitor() {
  static const Janitor only;
  return only;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  const Janitor& keeper = janitor();
  llvm::SmallString<128> made;
  if (const auto error = llvm::sys::fs::createUniqueDirectory("gfxsim", made))
    throw InputError("cannot make a temporary folder, whose place TMPDIR sets: " + error.message());
  path_ = fs::absolute(made.str().str());
  keeper.tell("+" + path_.string());
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  janitor().tell("-" + path_.string());
}

ProcessGroup::ProcessGroup(int leader) : leader_(leader) { janitor().tell(fmt::format("+{}", leader)); }

ProcessGroup::~ProcessGroup() {
  // Until the leader is reaped, no other group can get its number.
  kill(-leader_, SIGKILL);
  janitor().tell(fmt::format("-{}", leader_));
  TEMP_FAILURE_RETRY(waitpid(leader_, nullptr, 0));
}

}  // namespace gfxsim
