// Hot loops whose waves leave the usual path now and then, in superblocks and in compiled code.
#include <cstdlib>

#include "sim/code/compiler.h"
#include "sim/jit/region.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

/// Each load is guarded, and its register zeroed first. The lanes in range change late in the loop.
constexpr const char* kGuarded = R"(
extern "C" __global__ void guarded(const int4* in, int* out, int rounds, int first_limit, int second_limit, int fault) {
  const int lane = threadIdx.x;
  int sum = 0;
#pragma nounroll
  for (int round = 0; round < rounds; ++round) {
    int4 one = {0, 0, 0, 0}, other = {0, 0, 0, 0};
    if (lane + round < first_limit) one = in[lane];
    if (lane + round * 3 < second_limit) other = in[round == fault ? 1 << 26 : lane];
    sum += one.x + one.w + 100 * (other.y + other.z);
    if (round % 64 == 63) __syncthreads();
  }
  out[blockIdx.x * 128 + lane] = sum;
}
)";

constexpr const char* kGuardedLaunch = R"yaml(code: guarded.hip
params: {ROUNDS: 300, FIRST: 330, SECOND: 700, FAULT: -1}
grid: [6]
block: [128]
buffers:
  in: {type: i32, shape: [512], fill: "1"}
  out:
    type: i32
    shape: [768]
    expect: 2 * min(ROUNDS, FIRST - i % 128) + 200 * min(ROUNDS, (SECOND - i % 128 + 2 - (SECOND - i % 128 + 2) % 3) / 3)
args: [in, out, ROUNDS, FIRST, SECOND, FAULT]
)yaml";

TEST_CASE(
    "a wave that leaves a superblock has the registers and the count of instructions that blocks give") {
  const Folder folder;
  folder.write("guarded.hip", kGuarded);
  const std::string launch = folder.write("launch.yaml", kGuardedLaunch);
  for (const std::string target : {"gfx942", "gfx1100"}) {
    // The checks observe every block.
    const Outcome observed = gfxsim({"check", launch, "--target", target});
    expect(observed, 0);
    for (const std::string threads : {"1", "3"}) {
      const Outcome quick = gfxsim({"run", launch, "--target", target, "--threads", threads});
      expect(quick, 0);
      CHECK(quick.at("/stats/wave_instructions") == observed.at("/stats/wave_instructions"));
    }
  }
}

TEST_CASE("a fault in a superblock names its own instruction") {
  const Outcome outcome =
      run_files("guarded.hip", kGuarded, kGuardedLaunch, "--target gfx942 --set FAULT=150");
  expect(outcome, 1, {"memory fault"});
  CHECK(outcome.at("/findings/0/instruction").find("global_load") != std::string::npos);
}

/// While one exists, GFXSIM_JIT has that value.
struct Compiling {
  explicit Compiling(const char* when) { setenv("GFXSIM_JIT", when, 1); }
  Compiling(const Compiling&) = delete;
  Compiling& operator=(const Compiling&) = delete;
  ~Compiling() { unsetenv("GFXSIM_JIT"); }
};

Outcome run_guarded(const char* when, const std::string& options) {
  const Compiling compiling(when);
  return run_files("guarded.hip", kGuarded, kGuardedLaunch, options);
}

TEST_CASE("compiled code counts instructions, faults and passes limits as the interpreter does") {
  SKIP_UNLESS(jit::is_available(), "a build by clang, on a host with AVX2");
  for (const std::string target : {"--target gfx942", "--target gfx1201"}) {
    const Outcome interpreted = run_guarded("off", target);
    for (const char* threads : {" --threads 1", " --threads 3"}) {
      const Outcome compiled = run_guarded("eager", target + threads);
      expect(compiled, 0);
      CHECK(compiled.at("/stats/wave_instructions") == interpreted.at("/stats/wave_instructions"));
    }
    for (const char* trouble : {" --set FAULT=150", " --set ROUNDS=2000000000 --max-instructions 3000000"}) {
      const Outcome stopped = run_guarded("eager", target + " --threads 1" + trouble);
      expect(stopped, 1);
      const Outcome wanted = run_guarded("off", target + " --threads 1" + trouble);
      // The later lines of a message name the run's own folder.
      const auto cause = [](const std::string& message) { return message.substr(0, message.find("\\n")); };
      CHECK(cause(stopped.at("/findings/0/message")) == cause(wanted.at("/findings/0/message")));
      CHECK(stopped.at("/findings/0/instruction") == wanted.at("/findings/0/instruction"));
    }
  }
}

TEST_CASE("code for the host is cached, and a damaged entry is made again") {
  SKIP_UNLESS(jit::is_available(), "a build by clang, on a host with AVX2");
  const Folder cache;
  const std::string usual = cache_folder().value_or("");
  const fs::path folder = fs::path(cache.write("mark", "")).parent_path();
  setenv("GFXSIM_CACHE", folder.c_str(), 1);
  const auto entries = [&] {
    expect(run_guarded("eager", "--target gfx942 --threads 1"), 0);
    std::map<fs::path, std::string> found;
    for (const fs::path& path : fs::directory_iterator(folder)) {
      if (path.extension() == ".o") found[path] = read_file(path);
    }
    return found;
  };
  const auto first = entries();
  CHECK(!first.empty());
  for (const auto& [path, bytes] : first) write_file(path, "damaged" + bytes.substr(7));
  CHECK(entries() == first);
  setenv("GFXSIM_CACHE", usual.c_str(), 1);
}

TEST_CASE("GFXSIM_JIT takes only its own words") {
  expect(run_guarded("sometimes", "--target gfx942"), 2, {"GFXSIM_JIT", "off, eager or empty"});
}

}  // namespace
}  // namespace gfxsim::test
