// Waves and workgroups that count on each other: cluster barriers, semaphores and lockstep.
#include "tests/aiter/small_kernel.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

Outcome run(const std::string& target, const std::string& code, const std::string& launch, int threads = 1) {
  const Folder folder;
  folder.write("kernel.s", small_kernel(target, "kernel", code));
  return gfxsim({"run", folder.write("launch.yaml", "code: kernel.s\n" + launch)},
                fmt::format("--target {} --threads {}", target, threads));
}

/// In clusters of 2 by 2, s8 becomes the workgroup's number: four times its cluster's, and its place in it.
/// It publishes that, and after `between` reads what the opposite workgroup of its cluster published.
std::string exchange(const std::string& between) {
  return R"(
      s_load_b128 s[4:7], s[0:1], 0
      s_bfe_u32 s8, ttmp6, 0x40004
      s_and_b32 s9, ttmp6, 15
      s_lshl1_add_u32 s8, s8, s9
      s_lshl2_add_u32 s8, ttmp9, s8
      s_wait_kmcnt 0
      v_mov_b32 v1, s8
      v_lshlrev_b32 v2, 2, v1
      global_store_b32 v2, v1, s[4:5] scope:SCOPE_DEV
      s_wait_storecnt 0
      )" +
         between +
         R"(
      v_xor_b32 v3, 12, v2
      global_load_b32 v1, v3, s[4:5] scope:SCOPE_DEV
      s_wait_loadcnt 0
      global_store_b32 v2, v1, s[6:7])";
}

std::string in_clusters(const std::string& expected, int block = 32) {
  return fmt::format(R"(grid: [6, 2]
cluster: [2, 2]
block: [{}]
buffers:
  published: {{type: i32, shape: [12], fill: 99}}
  seen: {{type: i32, shape: [12], fill: 99, expect: "{}"}}
args: [published, seen]
)",
                     block, expected);
}

TEST_CASE("a cluster barrier holds every wave until each workgroup has signalled") {
  // The first wave signals for its workgroup, as the guide advises. Twice, so that the barrier is reused.
  const std::string barriers = R"(.rept 2
      s_barrier_signal -1
      s_barrier_wait -1
      s_bfe_u32 s9, ttmp8, 0x50019
      s_cbranch_scc1 1
      s_barrier_signal -3
      s_barrier_wait -3
      .endr)";
  for (const int threads : {1, 2})
    expect(run("gfx1250", exchange(barriers), in_clusters("i ^ 3", 64), threads), 0);
  expect(run("gfx1250", exchange(""), in_clusters("i ^ 3")), 1, {"seen"});
}

TEST_CASE("a workgroup that ends leaves the cluster barrier") {
  const std::string last_one_leaves = R"(s_and_b32 s9, s8, 3
      s_cmp_eq_u32 s9, 3
      s_cbranch_scc0 1
      s_endpgm
      s_barrier_signal -3
      s_barrier_wait -3)";
  for (const int threads : {1, 2})
    expect(run("gfx1250", exchange(last_one_leaves), in_clusters("i % 4 == 3 ? 99 : i ^ 3"), threads), 0);
}

TEST_CASE("a cluster barrier that one workgroup never signals is a hang") {
  const std::string first_one_forgets = R"(s_cmp_eq_u32 s8, 0
      s_cbranch_scc1 1
      s_barrier_signal -3
      s_barrier_wait -3)";
  for (const int threads : {1, 2})
    expect(run("gfx1250", exchange(first_one_forgets), in_clusters("i ^ 3"), threads), 1, {"s_barrier_wait"});
}

TEST_CASE("a scalar semaphore lets workgroups wait for later ones") {
  // Each waits for the count to come down to its own number, and then decrements it.
  const std::string code = R"(
      s_load_dwordx2 s[4:5], s[0:1], 0
      s_waitcnt lgkmcnt(0)
    wait:
      s_load_dword s6, s[4:5], 0 glc
      s_waitcnt lgkmcnt(0)
      s_cmp_eq_u32 s6, s2
      s_cbranch_scc0 wait
      s_mov_b32 s6, 77
      s_atomic_dec s6, s[4:5], 0)";
  const std::string launch = R"(grid: [9]
block: [64]
buffers: {count: {type: u32, shape: [1], fill: 8, expect: 77}}
args: [count]
)";
  for (const int threads : {1, 2}) expect(run("gfx942", code, launch, threads), 0);
}

TEST_CASE("lockstep lets a kernel pass that overwrites LDS just after other waves read it") {
  const std::string code = R"(
      s_load_dwordx2 s[4:5], s[0:1], 0
      v_lshlrev_b32 v1, 2, v0
      v_xor_b32 v2, 256, v1
      ds_write_b32 v1, v0
      s_waitcnt lgkmcnt(0)
      s_barrier
      ds_read_b32 v3, v2
      s_waitcnt lgkmcnt(0)
      ds_write_b32 v1, v3
      global_store_dword v1, v3, s[4:5])";
  const std::string launch = R"(grid: [1]
block: [128]
buffers: {seen: {type: u32, shape: [128], expect: i ^ 64}}
args: [seen]
)";
  expect(run("gfx942", code, launch), 1, {"64 of 128"});
  expect(run("gfx942", code, launch + "lockstep: 1\n"), 0);
}

}  // namespace
}  // namespace gfxsim::test
