// Simulated GFLOP/s as a ratio to those of Eigen's f32 GEMM, both measured in this run; then whole commands.
// Usage: gfxsim_benchmark [--cpu-time] [WORD...], where a word picks the cases whose name has it.
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <tbb/task_arena.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "sim/launch/run.h"
#include "sim/support/process.h"
#include "tests/benchmark/ordinary.h"

namespace gfxsim {
namespace {

constexpr int kRepeats = 5;

struct Case {
  std::string name;
  f64 goal;  // 0 if there is none
  Request request;
  int threads = 1;
};

fs::path triton_file(const std::string& name) {
  return bundled_folder() / "../../shared/data/triton" / (name + ".yaml");
}

Request square(const fs::path& launch, i64 size) {
  return {.launch = launch, .m = size, .n = size, .k = size};
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  const auto triton = [&](const std::string& name, f64 goal, i64 size = 2048) {
    cases.push_back({"triton " + name, goal, square(triton_file(name), size)});
  };
  triton("gfx942-f16-nt-large", 0.75);
  cases.push_back({cases.back().name, 0, cases.back().request, 2});
  for (const char* name : {"gfx950-bf16-nn-async", "gfx950-fp8-nt"}) triton(name, 1.0);
  triton("gfx90a-i8-nt", 0.7);
  const char* corpus = std::getenv("GFXSIM_CORPUS");
  for (const fs::path file :
       {"tensile/gfx942_hhs_NN_big.co", "tensile/gfx942_hhs_TN_big.co", "tensilelite/gfx942_hhs_NN_big.co",
        "tensilelite/gfx942_bbs_TN_big.co", "aiter/hsa/gfx950/bf16gemm/bf16gemm_bf16_tn_256x256.co",
        "aiter/hsa/gfx942/fp8gemm_blockscale/fp8gemm_bf16_blockscale_BpreShuffle_128x128.co"}) {
    cases.push_back({file.begin()->string() + " " + file.stem().string(), 0,
                     square((corpus == nullptr ? "$GFXSIM_CORPUS" : corpus) / file, 2048)});
  }
  for (const char* name :
       {"gfx1100-bf16-nt-large", "gfx942-bf16-tn", "gfx908-f16-nn", "gfx90a-f16-nn", "gfx942-f16-nn",
        "gfx942-f16-nn-splitk", "gfx942-f32-nn", "gfx942-fp8_fnuz-nt", "gfx950-f16-nn", "gfx1100-f16-nn",
        "gfx1201-f16-nn", "gfx1201-fp8-nt", "gfx1250-f16-nn-tdm"})
    triton(name, 0.4);
  triton("gfx1030-f16-nn", 0.3, 1024);
  const auto bundled = [&](const std::string& kernel, const std::string& target, const char* type, f64 goal) {
    cases.push_back({fmt::format("{} {} {}", kernel, target, type), goal, square(kernel, 1024)});
    cases.back().request.target = TargetId{target};
    cases.back().request.type = DataType::parse(type);
  };
  for (const char* target : {"gfx906", "gfx1030"}) {
    for (const char* type : {"f16", "f32"}) bundled("valu", target, type, 0.3);
  }
  bundled("mfma", "gfx942", "f16", 0);
  bundled("mfma", "gfx942", "i8", 1.2);
  cases.back().request.m = cases.back().request.n = cases.back().request.k = 2048;
  bundled("wmma", "gfx1201", "f16", 0);
  triton("gfx942-f16-nt-large", 0.03, 1024);
  cases.back().name = "exact gfx942-f16-nt-large";
  cases.back().request.exact_numerics = true;
  return cases;
}

f64 now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<f64>(time.tv_sec) + static_cast<f64>(time.tv_nsec) / 1e9;
}

f64 eigen_seconds(i64 size, clockid_t clock) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Constant(size, size, 0.3F);
  const Eigen::MatrixXf b = Eigen::MatrixXf::Constant(size, size, 0.7F);
  Eigen::MatrixXf d = Eigen::MatrixXf::Zero(size, size);
  const f64 start = now(clock);
  d.noalias() = a * b;
  const f64 seconds = now(clock) - start;
  return d.allFinite() ? seconds : 0;
}

/// From filled buffers to the start of validation. Validating takes longer than that, so it is done once.
f64 simulation_seconds(const Case& each, clockid_t clock, bool validates, RunResult& result) {
  struct Simulated : std::exception {};
  f64 start = 0;
  f64 end = 0;
  const RunOptions hooks{.on_progress = [&](std::string_view stage, u64 done, u64 /*total*/) {
    // Further trials may follow, with other data or numerics.
    if (end != 0) return;
    if (stage == "simulating" && done == 0) start = now(clock);
    if (stage != "validating") return;
    end = now(clock);
    if (!validates) throw Simulated();
  }};
  try {
    tbb::task_arena(each.threads).execute([&] { run(each.request, hooks, result); });
  } catch (const Simulated&) {
    return end - start;
  }
  return end - start;
}

/// The two sides alternate, and each keeps its best time.
bool measure(const Case& each, clockid_t clock) {
  f64 eigen = HUGE_VAL;
  f64 simulated = HUGE_VAL;
  RunResult result;
  for (int left = kRepeats; left > 0; --left) {
    eigen = std::min(eigen, eigen_seconds(each.request.m, clock));
    result = {};
    simulated = std::min(simulated, simulation_seconds(each, clock, left == 1, result));
  }
  const bool passed = !result.stop && result.verdicts.front().passed();
  fmt::print("{:<50} {:>5} {:>7} {:>9.1f} {:>6.1f} {:>6.3f} {:>5}{}\n", each.name, each.request.m,
             each.threads, result.flops / simulated / 1e9, result.flops / eigen / 1e9, eigen / simulated,
             each.goal == 0 ? "" : fmt::format("{}", each.goal), passed ? "" : "  WRONG");
  return passed;
}

/// The system keeps the peak memory of the largest child so far, so sizes must rise from call to call.
bool measure_command(const fs::path& launch, i64 size, int threads) {
  f64 whole = HUGE_VAL;
  f64 simulated = 0;
  for (int left = size <= 2048 ? 3 : 1; left > 0; --left) {
    const Descriptor output(memfd_create("report", 0));
    const std::string length = std::to_string(size);
    const f64 start = now(CLOCK_MONOTONIC);
    Process process({fs::read_symlink("/proc/self/exe").replace_filename("gfxsim"), "run", launch, "-m",
                     length, "-n", length, "-k", length, "--threads", std::to_string(threads), "--json"},
                    {.descriptors = {{1, output.number()}}});
    if (process.wait().exit_code != 0) return false;
    const f64 seconds = now(CLOCK_MONOTONIC) - start;
    const std::string report = read_file(fmt::format("/proc/self/fd/{}", output.number()));
    if (seconds < whole)
      simulated = std::stod(report.substr(report.find(':', report.find("sim_seconds")) + 1));
    whole = std::min(whole, seconds);
  }
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  fmt::print("{:<30} {:>5} {:>7} {:>11.3f} {:>7.3f} {:>7.3f} {:>8}\n", launch.stem().string(), size, threads,
             simulated, whole, 2 * simulated + 0.2, usage.ru_maxrss / 1024);
  return true;
}

bool run_benchmark(std::vector<std::string> words) {
  // On a busy machine, only the process's CPU time means anything, and only on one thread.
  const clockid_t clock = std::erase(words, "--cpu-time") != 0 ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_MONOTONIC;
  const auto is_picked = [&](const std::string& name) {
    return words.empty() || std::ranges::any_of(words, [&](const std::string& word) {
             return name.find(word) != std::string::npos;
           });
  };
  bool passed = true;
  // These come first, since a child's peak memory is at least this process's.
  if (const fs::path launch = triton_file("gfx942-f16-nt-large");
      is_picked("command") && fs::exists(launch)) {
    fmt::print("{:<30} {:>5} {:>7} {:>11} {:>7} {:>7} {:>8}\n", "whole command, seconds", "size", "threads",
               "sim_seconds", "whole", "goal", "peak MiB");
    for (const i64 size : {1024, 2048, 4096}) {
      for (const int threads : {1, 2}) passed &= measure_command(launch, size, threads);
    }
  }
  passed &= measure_ordinary_kernels(is_picked, [=] { return now(clock); });
  fmt::print("{:<50} {:>5} {:>7} {:>9} {:>6} {:>6} {:>5}\n",
             fmt::format("GFLOP/s, with vectors of {} bits", EIGEN_MAX_STATIC_ALIGN_BYTES * 8), "size",
             "threads", "simulated", "Eigen", "ratio", "goal");
  for (const Case& each : all_cases()) {
    const fs::path launch = each.request.launch;
    if (!is_picked(each.name) || (each.threads > 1 && clock != CLOCK_MONOTONIC)) continue;
    if (launch.has_extension() && !fs::exists(launch)) {
      fmt::print("skipped: it needs {}\n", launch.string());
    } else {
      passed &= measure(each, clock);
    }
    std::fflush(stdout);
  }
  return passed;
}

}  // namespace
}  // namespace gfxsim

int main(int argc, char** argv) { return gfxsim::run_benchmark({argv + 1, argv + argc}) ? 0 : 1; }
