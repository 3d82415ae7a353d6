// Simulated GFLOP/s as a ratio to those of Eigen's f32 GEMM, both measured in this run.
// Usage: gfxsim_benchmark [WORD...], where a word picks the cases whose name has it.
#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <Eigen/Core>
#include <algorithm>
#include <chrono>

#include "sim/launch/run.h"

namespace gfxsim {
namespace {

constexpr int kRepeats = 15;

struct Case {
  std::string name;
  Request request;
  int threads = 1;
};

Request square(std::string launch, i64 size, const std::string& target = "", const char* type = "f16") {
  Request request{.launch = std::move(launch), .m = size, .n = size, .k = size};
  if (!target.empty()) {
    request.target = TargetId{target};
    request.type = DataType::parse(type);
  }
  return request;
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  const fs::path headline = bundled_folder() / "../../shared/data/triton/gfx942-f16-nt-large.yaml";
  if (fs::exists(headline)) {
    for (const int threads : {1, 2})
      cases.push_back({"triton gfx942-f16-nt-large", square(headline, 2048), threads});
  } else {
    fmt::print("skipped: the Triton kernel needs ../shared/data/triton\n");
  }
  for (const isa::Target& target : isa::all_targets()) {
    const bool has_matrix = target.has(isa::Feature::mfma) || target.has(isa::Feature::wmma);
    cases.push_back({fmt::format("{} f16 {}", target.name, has_matrix ? "matrix" : "valu"),
                     square("", 1024, target.name)});
    if (!has_matrix) cases.push_back({target.name + " f32 valu", square("", 1024, target.name, "f32")});
  }
  return cases;
}

f64 eigen_seconds(i64 size) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Random(size, size);
  const Eigen::MatrixXf b = Eigen::MatrixXf::Random(size, size);
  Eigen::MatrixXf d = Eigen::MatrixXf::Zero(size, size);
  const auto start = std::chrono::steady_clock::now();
  d.noalias() = a * b;
  const f64 seconds = std::chrono::duration<f64>(std::chrono::steady_clock::now() - start).count();
  return d.allFinite() ? seconds : 0;
}

/// The two sides alternate, and each keeps its best time.
bool measure(const Case& each) {
  f64 eigen = HUGE_VAL;
  f64 simulated = HUGE_VAL;
  RunResult result;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    eigen = std::min(eigen, eigen_seconds(each.request.m));
    result = {};
    tbb::task_arena(each.threads).execute([&] { run(each.request, {}, result); });
    simulated = std::min(simulated, result.sim_seconds);
  }
  const bool passed = !result.stop && result.verdicts.front().passed();
  fmt::print("{:<28} {:>5} {:>7} {:>9.1f} {:>7.1f} {:>6.2f}{}\n", each.name, each.request.m, each.threads,
             result.flops / simulated / 1e9, result.flops / eigen / 1e9, eigen / simulated,
             passed ? "" : "  WRONG");
  return passed;
}

}  // namespace
}  // namespace gfxsim

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  fmt::print("{:<28} {:>5} {:>7} {:>9} {:>7} {:>6}\n", "GFLOP/s", "size", "threads", "simulated", "Eigen",
             "ratio");
  bool passed = true;
  for (const gfxsim::Case& each : gfxsim::all_cases()) {
    const auto picks = [&](const std::string& word) { return each.name.find(word) != std::string::npos; };
    if (words.empty() || std::ranges::any_of(words, picks)) passed &= gfxsim::measure(each);
  }
  return passed ? 0 : 1;
}
