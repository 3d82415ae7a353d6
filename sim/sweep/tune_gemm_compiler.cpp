#include "sim/sweep/tune_gemm_compiler.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "sim/code/compiler.h"
#include "sim/errors.h"

namespace gfxsim::sweep::tune_gemm {
namespace {

constexpr int kMostCompileSeconds = 300;

std::string python_program() {
  const char* chosen = std::getenv("GFXSIM_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

fs::path make_temporary_folder() {
  llvm::SmallString<128> made;
  if (const auto error = llvm::sys::fs::createUniqueDirectory("gfxsim", made))
    throw InputError("cannot make a temporary folder: " + error.message());
  return made.str().str();
}

}  // namespace

/// Speaks kernels/triton/worker.py's protocol. The worker ends when its input does, so it never outlives us
/// by more than a compile.
class Compiler::Worker {
 public:
  explicit Worker(const fs::path& cache) {
    // A socket, unlike a pipe, can be written without SIGPIPE when the worker has died.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw InputError("cannot start Triton: " + std::generic_category().message(errno));
    socket_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    // In a group of its own, so that Ctrl-C is not recorded as a compile that failed.
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    std::array<std::string, 4> words = {python_program(), "-B",
                                        (bundled_folder() / "triton/worker.py").string(), cache.string()};
    const std::array<char*, 5> pointers = {words[0].data(), words[1].data(), words[2].data(),
                                           words[3].data()};
    const int error = posix_spawnp(&process_, pointers[0], &actions, &attributes, pointers.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
      close(socket_);
      throw NotApplicable(std::generic_category().message(error));
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(socket_);
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  /// If the worker has died, the next `receive` says so.
  void send_line(const std::string& line) const { send(socket_, line.data(), line.size(), MSG_NOSIGNAL); }

  nlohmann::json receive() const {
    std::string line;
    while (!line.ends_with('\n')) {
      pollfd waiting{socket_, POLLIN, 0};
      const int ready = poll(&waiting, 1, kMostCompileSeconds * 1000);
      if (ready < 0 && errno == EINTR) continue;
      if (ready == 0)
        throw InputError(fmt::format("Triton did not finish compiling in {} seconds", kMostCompileSeconds));
      std::array<char, 4096> piece{};
      const ssize_t count = recv(socket_, piece.data(), piece.size(), 0);
      if (count <= 0) throw InputError("Triton's compiler crashed");
      line.append(piece.data(), count);
    }
    nlohmann::json answer = nlohmann::json::parse(line, nullptr, false);
    if (!answer.is_object()) throw InputError("Python answered " + line.substr(0, line.find('\n')));
    return answer;
  }

 private:
  int socket_ = -1;
  pid_t process_ = 0;
};

Compiler::Compiler() = default;

Compiler::~Compiler() {
  idle_.clear();
  std::error_code ignored;
  if (cache_is_temporary_) fs::remove_all(*cache_, ignored);
}

std::unique_ptr<Compiler::Worker> Compiler::take_worker() {
  std::unique_lock lock(mutex_);
  if (why_absent_) throw NotApplicable(*why_absent_);
  if (!idle_.empty()) {
    std::unique_ptr<Worker> worker = std::move(idle_.back());
    idle_.pop_back();
    return worker;
  }
  if (!cache_) {
    const std::optional<fs::path> shared = cache_folder();
    cache_ = shared ? *shared / "triton" : make_temporary_folder();
    cache_is_temporary_ = !shared;
  }
  lock.unlock();
  try {
    auto worker = std::make_unique<Worker>(*cache_);
    const nlohmann::json greeting = worker->receive();
    if (greeting.contains("error")) throw NotApplicable(greeting.value("error", ""));
    return worker;
  } catch (const NotApplicable& error) {
    lock.lock();
    why_absent_ = fmt::format("it needs Triton ({}: {}); GFXSIM_PYTHON names the Python that has it",
                              python_program(), error.what());
    throw NotApplicable(*why_absent_);
  }
}

Compiled Compiler::compile(const Config& config, const std::string& schedule_hint, const Request& problem) {
  nlohmann::json request = {{"target", problem.target->processor},
                            {"wave_size", problem.target->model()->default_lanes()},
                            {"m", problem.m},
                            {"n", problem.n},
                            {"k", problem.k},
                            {"trans", *problem.trans},
                            {"type", problem.type->name},
                            {"out_type", problem.out_type->name},
                            {"schedule_hint", schedule_hint}};
  for (u8 axis = 0; axis < kAxes; ++axis) request[std::string(name_of(Axis{axis}))] = config[axis];
  std::unique_ptr<Worker> worker = take_worker();
  worker->send_line(request.dump() + '\n');
  const nlohmann::json answer = worker->receive();
  {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(worker));
  }
  if (answer.contains("error")) throw InputError("Triton does not compile it: " + answer.value("error", ""));
  return {answer.at("launch").get<std::string>(), answer.at("lds").get<u64>()};
}

}  // namespace gfxsim::sweep::tune_gemm
