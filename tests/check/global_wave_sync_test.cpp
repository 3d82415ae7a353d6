// The ds_gws instructions in a cooperative launch: what they order, when they hang, and how they are timed.
#include <fmt/format.h>
#include <tbb/task_arena.h>

#include <cstring>

#include "sim/runtime/device.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

/// Workgroups of one wave on gfx90a. The code starts with `out` in s[4:5], the workgroup's id in s2, four
/// times that in v1, the last id in v2, and 0 in M0.
class CooperativeLaunch {
 public:
  CooperativeLaunch(const std::string& code, u32 workgroups)
      : kernel_(
            load(fmt::format("s_load_dwordx2 s[4:5], s[0:1], 0\ns_mov_b32 m0, 0\nv_lshlrev_b32 v1, 2, s2\n"
                             "v_mov_b32 v2, {}\ns_waitcnt lgkmcnt(0)\n{}",
                             workgroups - 1, code))),
        out_(device_.memory().allocate("out", 2048)) {
    const auto address = std::bit_cast<std::array<std::byte, 8>>(out_.address());
    launch_ = {
        .function = std::make_shared<runtime::Module>(device_.memory(), kernel_.object)->function(kernel_),
        .request = {.grid = {workgroups, 1, 1},
                    .block = {64, 1, 1},
                    .arguments = {address.begin(), address.end()}},
        .is_cooperative = true};
  }

  /// Why it stopped, or nothing.
  std::string run(int threads = 1) {
    const runtime::LaunchResult result = tbb::task_arena(threads).execute([&] { return run_with({}); });
    return result.stop ? result.stop->what() : "";
  }

  /// The rule of the first error.
  std::string check() {
    const CheckOptions options;
    const runtime::LaunchResult result = run_with({.check = &options});
    CHECK_FALSE(result.stop);
    const std::vector<Finding> findings = judge(result.findings, options, false);
    return !findings.empty() && findings[0].is_error() ? findings[0].rule : "";
  }

  timing::Prediction predict() {
    const runtime::TimingOptions timing{timing::default_device(kernel_.target()), {}, timing::Conditions{}};
    return *run_with({.executes = false, .timing = &timing}).prediction;
  }

  u32 word(u32 index) const {
    u32 value = 0;
    std::memcpy(&value, &out_.bytes()[index * 4], sizeof value);
    return value;
  }

 private:
  static LoadedKernel load(const std::string& code) {
    return load_kernels(Folder().write("k.s", assembly_kernel(code)), TargetId::parse("gfx90a")).front();
  }

  runtime::LaunchResult run_with(const runtime::LaunchOptions& options) {
    std::ranges::fill(out_.bytes(), std::byte{0});
    launch_.options = options;
    return device_.run(launch_);
  }

  LoadedKernel kernel_;
  runtime::Device device_;
  Allocation& out_;
  runtime::Launch launch_;
};

const std::string kGridSync = "\nds_gws_barrier v2 gds\ns_waitcnt lgkmcnt(0)\n";

/// Ten times, each of 8 workgroups takes its neighbour's words, and adds 1 and its own id. Each lane has
/// one, since a single word would pass for a flag.
std::string rotation(const std::string& after_loading, const std::string& after_storing) {
  return R"(v_lshl_add_u32 v1, v0, 5, v1
v_add_u32 v3, 4, v1
v_bfi_b32 v3, 31, v3, v1
s_mov_b32 s6, 9
again: global_load_dword v4, v3, s[4:5] glc
s_waitcnt vmcnt(0))" +
         after_loading + R"(
v_add3_u32 v4, v4, s2, 1
global_store_dword v1, v4, s[4:5]
s_waitcnt vmcnt(0))" +
         after_storing + "\ns_sub_u32 s6, s6, 1\ns_cbranch_scc0 again";
}

TEST_CASE("a global barrier keeps workgroups in step on any number of threads, and can be timed") {
  CooperativeLaunch launch(rotation(kGridSync, kGridSync), 8);
  for (const int threads : {1, 4}) {
    CHECK(launch.run(threads) == "");
    for (u32 id = 0; id < 8; ++id) CHECK(launch.word(id) == 10 + 28 + id + (id + 1) % 8);
  }
  CHECK(launch.predict().work.launches.at(0).workgroups.at(0).instructions > 100);
}

TEST_CASE("a global barrier orders what comes before it, and nothing of the phase after it") {
  CHECK(CooperativeLaunch(rotation(kGridSync, kGridSync), 8).check() == "");
  CHECK(CooperativeLaunch(rotation("", kGridSync), 8).check() == "unordered-workgroups");
  CHECK(CooperativeLaunch(rotation(kGridSync, ""), 8).check() == "unordered-workgroups");
}

TEST_CASE("workgroups that meet again and again with the same registers are not stuck") {
  // Workgroup 0 counts in memory, and each clears what it read.
  CooperativeLaunch launch(R"(v_mov_b32 v5, 0
again: s_cmp_eq_u32 s2, 0
s_cbranch_scc0 meet
v_mov_b32 v4, 1
s_mov_b64 exec, 1
global_atomic_add v5, v4, s[4:5]
s_waitcnt vmcnt(0)
meet: v_mov_b32 v4, 0)" + kGridSync +
                               R"(global_load_dword v4, v5, s[4:5]
s_waitcnt vmcnt(0)
v_cmp_gt_u32 vcc, 50, v4
v_mov_b32 v4, 0)" + kGridSync + "s_cbranch_vccnz again",
                           3);
  CHECK(launch.run() == "");
  CHECK(launch.word(0) == 50);
}

TEST_CASE("a global barrier that a workgroup never reaches is a hang") {
  CooperativeLaunch launch("s_cmp_eq_u32 s2, 2\ns_cbranch_scc1 done" + kGridSync + "done:", 4);
  for (const int threads : {1, 4}) CHECK(launch.run(threads).starts_with("hang: 3 workgroups wait"));
}

TEST_CASE("a semaphore lets as many waves through as it was given") {
  // The last workgroup sets up resource 3, which M0 and the offset name together, and then releases it.
  const auto releasing = [](const std::string& instruction) {
    return "s_mov_b32 m0, 0x10000\nv_mov_b32 v4, 1\ns_cmp_eq_u32 s2, 3\ns_cbranch_scc0 meet\n"
           "ds_gws_init v4 offset:2 gds\ns_waitcnt lgkmcnt(0)\nmeet: s_mov_b32 m0, 0\ns_nop 0" +
           kGridSync +
           "s_cbranch_scc1 release\nds_gws_sema_p offset:3 gds\ns_waitcnt lgkmcnt(0)\ns_endpgm\n" +
           "release: v_mov_b32 v4, 2\n" + instruction + " offset:3 gds\ns_waitcnt lgkmcnt(0)";
  };
  CHECK(CooperativeLaunch(releasing("ds_gws_sema_br v4"), 4).run() == "");
  CHECK(CooperativeLaunch(releasing("ds_gws_sema_v"), 4).run().starts_with("hang: 1 workgroup waits"));

  GlobalWaveSync sync(1);
  const u64 first = sync.operate(isa::SyncOperation::acquire, 0, 1);
  const u64 second = sync.operate(isa::SyncOperation::acquire, 0, 1);
  CHECK(!sync.take_release(first));
  const u64 release = sync.operate(isa::SyncOperation::release_all, 0, 1);
  CHECK(sync.take_release(first) == release);
  CHECK(sync.take_release(second) == release);
}

TEST_CASE("global wave sync needs a cooperative launch, and a resource that is set up") {
  expect(run_files("k.s", assembly_kernel("ds_gws_barrier v0 gds"), "code: k.s\ngrid: [2]\nblock: [64]\n",
                   "--target gfx90a"),
         1, {"needs a cooperative launch"});
  CHECK(CooperativeLaunch("ds_gws_barrier v2 offset:5 gds", 2)
            .run()
            .starts_with("no ds_gws_init has set up resource 5"));
}

}  // namespace
}  // namespace gfxsim::test
