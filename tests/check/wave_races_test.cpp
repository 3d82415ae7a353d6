// Races on global memory between the waves of one workgroup.
#include "tests/check/checked_kernel.h"

namespace gfxsim::test {
namespace {

const std::string kWaves = "unordered-waves";

/// Two waves of gfx942. v3 is the offset of the other wave's word, and s10 is the wave's number.
CheckedKernel two_waves(const std::string& code) {
  return {
      "gfx942",
      "v_xor_b32 v3, 256, v1\nv_add_u32 v4, 1, v0\nv_readfirstlane_b32 s10, v0\ns_lshr_b32 s10, s10, 6\n" +
          code,
      2};
}

const std::string kStoreOwn = "global_store_dword v1, v4, s[4:5]\ns_waitcnt vmcnt(0)\n";
const std::string kLoadOthers = "global_load_dword v2, v3, s[4:5]\ns_waitcnt vmcnt(0)\n";
const std::string kUseLoaded = "global_store_dword v1, v2, s[4:5] offset:1024\n";
const std::string kWaveBarrier = "s_barrier\n";

std::string only_in_wave(int wave, const std::string& code) {
  static int labels = 0;
  return fmt::format("s_cmp_eq_u32 s10, {0}\ns_cbranch_scc0 past{1}\n{2}past{1}:\n", wave, ++labels, code);
}

TEST_CASE("waves that share global bytes need a barrier, whichever comes first") {
  for (const int writer : {0, 1}) {
    const std::string store = only_in_wave(writer, kStoreOwn);
    const std::string load = only_in_wave(1 - writer, kLoadOthers + kUseLoaded);
    expect_errors(two_waves(store + load), kWaves, {"with no barrier between them"});
    expect_errors(two_waves(store + kWaveBarrier + load), "");
    expect_errors(two_waves(load + kWaveBarrier + store), "");
    expect_errors(two_waves(only_in_wave(1 - writer, kLoadOthers) + kWaveBarrier + load + store), kWaves);
  }
  expect_errors(two_waves("v_and_b32 v1, 255, v1\n" + kStoreOwn), kWaves);
}

TEST_CASE("waves may store the same value, add atomically, and load what they do not use") {
  const std::string same_words = "v_and_b32 v1, 255, v1\n";
  expect_errors(
      two_waves(same_words + "v_mov_b32 v4, 7\nv_mov_b32 v3, v1\n" + kStoreOwn + kLoadOthers + kUseLoaded),
      "");
  expect_errors(two_waves(same_words + "global_atomic_add v1, v4, s[4:5]"), "");
  const std::string increment =
      same_words + "global_load_dword v4, v1, s[4:5]\ns_waitcnt vmcnt(0)\nv_add_u32 v4, 1, v4\n";
  expect_errors(two_waves(increment + only_in_wave(0, kStoreOwn)), "");
  expect_errors(two_waves(increment + kStoreOwn), kWaves);
}

TEST_CASE("a flag in global memory orders a workgroup's waves") {
  const std::string raise = "v_mov_b32 v5, 0\nv_mov_b32 v6, 1\nglobal_atomic_swap v5, v6, s[6:7]\n";
  const std::string await =
      "v_mov_b32 v5, 0\nspin: global_load_dword v6, v5, s[6:7] sc1\ns_waitcnt vmcnt(0)\nv_cmp_eq_u32 vcc, 0, "
      "v6\ns_cbranch_vccnz spin\n";
  for (const int writer : {0, 1}) {
    const std::string reader = only_in_wave(1 - writer, await + kLoadOthers + kUseLoaded);
    expect_errors(two_waves(only_in_wave(writer, kStoreOwn + raise) + reader), "");
    expect_errors(two_waves(only_in_wave(writer, raise + kStoreOwn) + reader), kWaves);
  }
}

TEST_CASE("in WGP mode a barrier orders only the stores that were waited for") {
  const auto kernel = [](const char* wait) {
    return CheckedKernel{
        "gfx1100",
        fmt::format(
            "v_xor_b32 v3, 128, v1\nglobal_store_b32 v1, v3, s[4:5]\n{}\ns_barrier\nbuffer_gl0_inv\n"
            "global_load_b32 v2, v3, s[4:5]\ns_waitcnt vmcnt(0)\nglobal_store_b32 v1, v2, s[4:5] offset:1024",
            wait),
        2};
  };
  expect_errors(kernel("s_waitcnt_vscnt null, 0"), "");
  expect_errors(kernel(""), "global-store-pending", {"s_waitcnt_vscnt"});
}

TEST_CASE("plain accesses make a flag between workgroups only with fences") {
  const auto kernel = [](const char* fence) {
    return CheckedKernel{"gfx90a",
                         fmt::format(R"(v_mov_b32 v5, 0
v_mov_b32 v6, 1
s_cmp_eq_u32 s2, 1
s_cbranch_scc1 spin
global_store_dword v1, v6, s[4:5]
s_waitcnt vmcnt(0)
{0}
global_store_dword v5, v6, s[6:7]
s_endpgm
spin: global_load_dword v7, v5, s[6:7]
s_waitcnt vmcnt(0)
v_cmp_eq_u32 vcc, 0, v7
s_cbranch_vccnz again
{0}
global_load_dword v2, v1, s[4:5]
s_endpgm
again: {0}
s_branch spin)",
                                     fence),
                         1, 2};
  };
  expect_errors(kernel("buffer_wbinvl1_vol"), "");
  expect_errors(kernel(""), "unordered-workgroups");
}

TEST_CASE("a store races with every load of another workgroup that no flag puts before it") {
  // Workgroups 0 and 1 load a word, those below `announcing` count themselves, and workgroup 2 waits for them
  // and stores it.
  const auto kernel = [](int announcing) {
    return CheckedKernel{"gfx90a",
                         fmt::format(R"(v_mov_b32 v5, 0
v_mov_b32 v6, 1
s_cmp_eq_u32 s2, 2
s_cbranch_scc1 spin
global_load_dword v2, v1, s[4:5]
s_waitcnt vmcnt(0)
s_cmp_lt_u32 s2, {0}
s_cbranch_scc0 end
s_mov_b64 exec, 1
global_atomic_add v5, v6, s[6:7]
s_endpgm
spin: global_load_dword v7, v5, s[6:7] glc
s_waitcnt vmcnt(0)
v_cmp_ne_u32 vcc, {0}, v7
s_cbranch_vccnz spin
global_store_dword v1, v6, s[4:5]
end:)",
                                     announcing),
                         1, 3};
  };
  expect_errors(kernel(2), "");
  expect_errors(kernel(1), "unordered-workgroups", {"workgroup (1, 0, 0) loads"});
}

}  // namespace
}  // namespace gfxsim::test
