#include "sim/support/build_tool.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "sim/support/spawning.h"

namespace gfxsim {

// Not a `Process`, since a fork for each compile would stall a sweep's other threads.
BuildTool::BuildTool(const std::vector<std::string>& arguments, const ScratchFolder& folder, Errors errors) {
  // A socket, unlike a pipe, can be written without SIGPIPE when the tool has died.
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_.emplace(ends[0]);
  const Descriptor tools_end(ends[1]);
  const std::vector<std::string> environment = environment_with({{"TMPDIR", folder.path()}});
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, tools_end.number(), stream);
  if (errors == Errors::dropped)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  // In a group of its own, Ctrl-C does not reach it, and so is not taken for a compile that failed.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t id = 0;
  const int error = posix_spawnp(&id, arguments[0].c_str(), &actions, &attributes,
                                 pointers_to(arguments).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category());
  group_.emplace(id);
}

void BuildTool::send(std::string_view text) const {
  ::send(socket_->number(), text.data(), text.size(), MSG_NOSIGNAL);
}

std::optional<std::string> BuildTool::receive(Deadline deadline) const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now()).count();
  pollfd waiting{socket_->number(), POLLIN, 0};
  if (left <= 0 || TEMP_FAILURE_RETRY(poll(&waiting, 1, static_cast<int>(left))) == 0) return std::nullopt;
  std::array<char, 4096> piece{};
  const ssize_t count = TEMP_FAILURE_RETRY(recv(socket_->number(), piece.data(), piece.size(), 0));
  return std::string(piece.data(), std::max<ssize_t>(count, 0));
}

Ending BuildTool::wait() const { return wait_for(group_->leader(), WNOWAIT); }

}  // namespace gfxsim
