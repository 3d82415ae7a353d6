// Hot loops whose waves leave the usual path now and then.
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

}  // namespace
}  // namespace gfxsim::test
