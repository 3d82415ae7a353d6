// Workgroups and waves that wait on each other, huge problems, and observers.
#include <map>

#include "sim/launch/setup.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

/// Each workgroup waits for the one after it, which is the worst order to be dispatched in.
constexpr const char* kChain = R"(
extern "C" __global__ void chain(int* flags, int last) {
  const int self = blockIdx.x;
  int seen = 0, tries = 0;
  if (threadIdx.x == 0 && self != last) {
    while ((seen = __hip_atomic_load(flags + self + 1, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT)) == 0) tries += COUNTS;
    asm volatile("" ::"v"(tries));
  }
  __syncthreads();
  if (threadIdx.x == 0) __hip_atomic_store(flags + self, seen + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}
)";

constexpr const char* kChainLaunch = R"yaml(code: chain.hip
params: {COUNTS: 0, GROUPS: 40, LAST: GROUPS - 1, LDS: 0}
grid: [GROUPS]
block: [128]
lds: LDS
buffers: {flags: {type: i32, shape: [GROUPS + 1], fill: zero, expect: GROUPS - i}}
args: [flags, LAST]
)yaml";

TEST_CASE("workgroups that wait on each other finish on any number of threads") {
  for (const std::string target : {"gfx906", "gfx942", "gfx1100", "gfx1201"}) {
    for (const std::string options :
         {"--threads 1", "--threads 5", "--threads 1 --set COUNTS=1", "--threads 3 --set COUNTS=1"}) {
      INFO(target << " " << options);
      expect(run_files("chain.hip", kChain, kChainLaunch, "--target " + target + " " + options), 0);
    }
  }
}

TEST_CASE("waiting for what never comes is a hang") {
  for (const std::string threads : {"1", "3"}) {
    expect(run_files("chain.hip", kChain, kChainLaunch, "--target gfx942 --set LAST=99 --threads " + threads),
           1, {"hang: 40 workgroups wait", "workgroup (0, 0, 0)"});
    expect(run_files("chain.hip", kChain, kChainLaunch,
                     "--target gfx906 --set LDS=65536 --set GROUPS=61 --threads " + threads),
           1, {"holds only 60 at once"});
  }
  expect(run_files("chain.hip", kChain, kChainLaunch, "--target gfx906 --set LDS=65536 --set GROUPS=60"), 0);
}

TEST_CASE("a wave can wait on another through LDS, and one that has ended is not waited for") {
  const std::string source = R"(
extern "C" __global__ void k(int* out) {
  __shared__ volatile int flag;
  if (threadIdx.x >= 128) return;
  if (threadIdx.x == 0) flag = 0;
  __syncthreads();
  if (threadIdx.x == 64) flag = 5;
  while (flag == 0) {}
  atomicAdd(out, flag);
})";
  for (const std::string target : {"gfx90a", "gfx1250"}) {
    expect(run_files("k.hip", source,
                     "code: k.hip\ngrid: [50]\nblock: [256]\nbuffers: {out: {type: i32, shape: [1], fill: "
                     "zero, expect: 50 * 128 * 5}}\nargs: [out]\n",
                     "--target " + target),
           0);
  }
}

TEST_CASE("part of a huge problem runs, and what it owes is validated") {
  const std::string launch = std::string(kNaiveLaunch) + "tile: {row: y * 8, col: x * 8, rows: 8, cols: 8}\n";
  const std::string huge = "--target gfx942 -m 67108864 -n 32 -k 32 --workgroups first,last";
  const Outcome outcome = run_files("gemm.hip", kNaiveGemm, launch, huge);
  expect(outcome, 0, {"128 elements"});
  CHECK(outcome.number("/stats/workgroups") == 2);
  expect(
      run_files("gemm.hip", replaced(kNaiveGemm, "d[(long)row * ldd", "d[row % 1000000 * ldd"), launch, huge),
      1, {"64 of them were never written"});
  expect(run_files("gemm.hip", kNaiveGemm, launch,
                   "--target gfx1100 -m 32 -n 32 -k 64 --lda 67108864 --ldd 67108864"),
         0, {"1024 elements"});
  expect(run_files("gemm.hip", kNaiveGemm, launch, "--target gfx942 --workgroups 5"), 0, {"320 elements"});
  expect(run_files("gemm.hip", kNaiveGemm, kNaiveLaunch, huge), 2, {"`tile`"});
}

struct Tally {
  u64 instructions = 0;
  u64 matrix_instructions = 0;
  u64 releases = 0;
  u64 ends = 0;
  std::map<std::pair<isa::Space, isa::Direction>, u64> bytes;
};

class Counter final : public WorkgroupObserver {
 public:
  explicit Counter(Tally& tally) : tally_(tally) {}

  void after(isa::Wave& /*wave*/, const isa::Instruction& instruction) override {
    ++tally_.instructions;
    if (instruction.pipe == isa::Pipe::matrix && instruction.reads.size() >= 2 &&
        instruction.writes.size() == 1)
      ++tally_.matrix_instructions;
  }
  void on_access(const isa::Wave& /*wave*/, const isa::MemoryAccess& access) override {
    tally_.bytes[{access.space, access.direction}] += u64{access.bytes} * std::popcount(access.lanes);
  }
  void on_release(const isa::Wave& /*wave*/, i32 /*barrier*/) override { ++tally_.releases; }
  void on_end() override { ++tally_.ends; }

 private:
  Tally& tally_;
};

TEST_CASE("an observer sees every instruction, access and barrier, and changes nothing") {
  struct : Observer {
    Tally tally;
    std::unique_ptr<WorkgroupObserver> observe(const Dim3& /*workgroup*/) override {
      return std::make_unique<Counter>(tally);
    }
  } observer;
  const Request request{.launch = "mfma",
                        .target = TargetId{"gfx942"},
                        .m = 20,
                        .n = 30,
                        .k = 40,
                        .type = DataType::parse("f16"),
                        .out_type = DataType::parse("f32")};
  Setup setup(request);
  setup.problem().buffers().fill(false);
  const Launch& launch = setup.launches().at(0);
  const ExecutionStats result = execute(
      Dispatch(*launch.function.program, setup.device().memory(), launch.request), {{.observer = &observer}});
  REQUIRE(result.workgroups == 1);
  CHECK(setup.problem().validate(std::nullopt).at(0).passed());
  Tally& tally = observer.tally;
  CHECK(tally.instructions == result.wave_instructions);
  CHECK(tally.matrix_instructions > 0);
  CHECK(tally.releases > 0);
  CHECK(tally.ends == 1);
  CHECK(tally.bytes[{isa::Space::global, isa::Direction::store}] == 20 * 30 * 4);
  CHECK(tally.bytes[{isa::Space::lds, isa::Direction::load}] > 0);
}

}  // namespace
}  // namespace gfxsim::test
