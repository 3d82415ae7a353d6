// Which paths `lint` follows, and which of them it is sure of.
#include "tests/lint/support.h"

namespace gfxsim::test {
namespace {

const std::string kLoad = "global_load_dword v1, v[2:3], off;";
const std::string kUse = "v_mov_b32 v4, v1;";
const std::string kWait = "s_waitcnt vmcnt(0);";
const std::string kInFlight = "error register-in-flight";
const std::string kMaybeInFlight = "note register-in-flight";

TEST_CASE("a load in flight is found by the counters' own order") {
  const std::string second = "global_load_dword v5, v[2:3], off;";
  check_cases(
      "gfx942:xnack-",
      {{kLoad + kUse, kInFlight},
       {kLoad + kWait + kUse, ""},
       {kLoad + second + "s_waitcnt vmcnt(1);" + kUse, ""},
       {second + kLoad + "s_waitcnt vmcnt(1);" + kUse, kInFlight},
       {kLoad + kLoad + kWait + kUse, ""},
       {kLoad + "v_mov_b32 v1, 0", kInFlight},
       {kLoad + ".rept 63;" + second + ".endr;" + kUse, ""},
       {"s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4; s_waitcnt lgkmcnt(1); s_mov_b32 s6, s4",
        kInFlight}});
}

TEST_CASE("a path that needs two branches to agree gives a note") {
  check_cases(
      "gfx942:xnack-",
      {{kLoad + "s_cbranch_scc1 1f;" + kWait + "1:" + kUse, kInFlight},
       {"s_cbranch_scc1 1f;" + kLoad + "1:" + kUse, kInFlight},
       {"s_cbranch_scc1 1f;" + kLoad + "1: s_cbranch_scc1 2f;" + kWait + "2:" + kUse, kMaybeInFlight},
       {"s_cbranch_execz 1f;" + kLoad + "1: s_cbranch_scc1 2f;" + kWait + "2:" + kUse, kInFlight},
       {"s_cmp_eq_u32 s4, 1; s_cbranch_scc1 2f;" + kLoad +
            "s_sub_u32 s5, s4, 1; s_cmp_eq_u32 s5, 0; s_cbranch_scc1 1f;" + kWait + "1:" + kUse + "2:",
        kMaybeInFlight},
       {"1:" + kUse + kLoad + "s_cbranch_scc1 1b", kInFlight},
       // A loop with two exits, and then a branch on which was taken.
       {"s_cmp_eq_u32 s4, 0; s_cbranch_scc1 4f; 1: s_sub_u32 s4, s4, 1; s_cmp_eq_u32 s4, 2; s_cbranch_scc1 "
        "2f;" +
            kLoad + "s_cmp_eq_u32 s4, 3; s_cbranch_scc1 2f;" + kWait +
            "s_branch 1b; 2: s_cmp_eq_u32 s8, 0; s_cbranch_scc1 4f;" + kUse + "4:",
        kMaybeInFlight},
       {"1:" + kWait + kUse + kLoad + "s_cbranch_scc1 1b", ""},
       {kLoad + "s_branch 1f;" + kUse + "1:", ""},
       {kLoad + "s_trap 2;" + kUse, ""},
       {kLoad + "s_xor_b64 exec, exec, s[4:5]; v_mov_b32 v1, 0", kMaybeInFlight},
       {"1: v_mov_b32 v2, v1 row_shr:1; s_nop 3; v_mov_b32 v1, 0; s_cbranch_scc1 1b",
        "error missing-wait-states"},
       {"s_cbranch_scc1 1f; v_readfirstlane_b32 s4, v0; 1: s_cbranch_scc1 2f; s_nop 7;"
        "2: global_load_dword v1, v2, s[4:5]",
        "note missing-wait-states"}});
}

TEST_CASE("calls and long branches are followed, and a function returns to its own caller") {
  const std::string address = "s_getpc_b64 s[4:5]; 8: s_add_u32 s4, s4, 9f - 8b; s_addc_u32 s5, s5, 0;";
  const std::string call = "s_swappc_b64 s[30:31], s[4:5];";
  const std::string back = "s_setpc_b64 s[30:31]";
  check_cases("gfx942:xnack-",
              {{kLoad + address + "s_setpc_b64 s[4:5]; s_endpgm; 9:" + kUse, kInFlight},
               {kLoad + address + call + "s_endpgm; 9:" + kUse + back, kInFlight},
               {address + call + kUse + "s_endpgm; 9:" + kLoad + back, kInFlight},
               {address + call + kUse + "s_endpgm; 9:" + kLoad + kWait + back, ""},
               {address + call + kUse + kLoad + call + "s_endpgm; 9:" + back, ""},
               {address +
                    "s_cbranch_scc1 1f; 1: s_mov_b64 s[6:7], s[4:5]; s_swappc_b64 s[30:31], s[6:7];"
                    "s_endpgm; 9:" +
                    kLoad + kUse + back,
                kInFlight},
               {"1: s_call_b64 s[30:31], 1b", ""},
               {"s_setpc_b64 s[0:1]", "note path-not-followed"}});
}

TEST_CASE("an LDS store in flight at a barrier is an error in a compiler's code, and a note in assembly") {
  check_cases("gfx942", {{"ds_write_b32 v0, v1; s_barrier; ds_read_b32 v2, v3", "note store-at-barrier"},
                         {"ds_write_b32 v0, v1; s_waitcnt lgkmcnt(0); s_barrier; ds_read_b32 v2, v3", ""}});
  const Folder folder;
  const std::string source = folder.write("k.hip", R"(
    extern "C" __global__ void k(float* out) {
      __shared__ float tile[128];
      tile[threadIdx.x] = out[threadIdx.x];
      asm volatile(BEFORE "\n s_barrier" ::: "memory");
      out[threadIdx.x] = tile[127 - threadIdx.x];
    })");
  const auto lint = [&](const std::string& before) {
    return gfxsim({"lint", source, "--target", "gfx942", "--set", "BEFORE=\"" + before + "\""});
  };
  expect(lint("s_nop 0"), 1, {"1 error (wait)"});
  expect(lint("s_waitcnt lgkmcnt(0)"), 0);
}

TEST_CASE("two hundred branches in a row are not followed one path at a time") {
  check_cases("gfx942:xnack-",
              {{".rept 200; s_cbranch_scc1 1f;" + kLoad + "v_mov_b32 v9, 0; 1:; .endr;" + kUse, kInFlight}});
}

}  // namespace
}  // namespace gfxsim::test
