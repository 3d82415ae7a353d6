#include "sim/sweep/tune_gemm_compiler.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>

#include "sim/code/compiler.h"
#include "sim/support/errors.h"

namespace gfxsim::sweep::tune_gemm {
namespace {

constexpr std::chrono::seconds kMostCompileTime(300);

std::string python_program() {
  const char* chosen = std::getenv("GFXSIM_PYTHON");
  return chosen != nullptr && *chosen != '\0' ? chosen : "python3";
}

}  // namespace

/// Speaks kernels/triton/worker.py's protocol.
class Compiler::Worker {
 public:
  explicit Worker(const fs::path& cache) : python_(start(cache)) {}

  void send_line(const std::string& line) const {
    send(python_.socket(), line.data(), line.size(), MSG_NOSIGNAL);
  }

  nlohmann::json receive() const {
    const auto deadline = std::chrono::steady_clock::now() + kMostCompileTime;
    std::string line;
    while (!line.ends_with('\n')) {
      const std::optional<std::string> piece = python_.receive(deadline);
      if (!piece) throw Unusable("Triton did not finish compiling in {} seconds", kMostCompileTime.count());
      if (piece->empty()) throw Unusable("Triton's compiler crashed");
      line += *piece;
    }
    nlohmann::json answer = nlohmann::json::parse(line, nullptr, false);
    if (!answer.is_object()) throw Unusable("Python answered " + line.substr(0, line.find('\n')));
    return answer;
  }

 private:
  Process start(const fs::path& cache) const try {
    return folder_.start({python_program(), "-B", bundled_folder() / "triton/worker.py", cache},
                         Process::kNowhere);
  } catch (const InputError& error) {
    throw NotApplicable(error.what());
  }

  ScratchFolder folder_;
  Process python_;
};

Compiler::Compiler() = default;

Compiler::~Compiler() = default;

std::unique_ptr<Compiler::Worker> Compiler::take_worker(const std::string& target) {
  std::unique_lock lock(mutex_);
  if (why_absent_) throw NotApplicable(*why_absent_);
  if (auto idle = idle_.extract(target)) return std::move(idle.mapped());
  // Each takes hundreds of MB, so one of another target makes way.
  if (!idle_.empty()) idle_.erase(idle_.begin());
  if (!cache_) {
    const std::optional<fs::path> shared = cache_folder();
    cache_ = shared ? *shared / "triton" : temporary_cache_.emplace().path();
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
  std::unique_ptr<Worker> worker = take_worker(problem.target->processor);
  worker->send_line(request.dump() + '\n');
  const nlohmann::json answer = worker->receive();
  {
    const std::scoped_lock lock(mutex_);
    idle_.emplace(problem.target->processor, std::move(worker));
  }
  if (answer.contains("error")) throw Unusable("Triton does not compile it: " + answer.value("error", ""));
  return {answer.at("launch").get<std::string>(), answer.at("lds").get<u64>()};
}

}  // namespace gfxsim::sweep::tune_gemm
