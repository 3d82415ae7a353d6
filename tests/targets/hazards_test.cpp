// The hazards and bugs that only some members of a line of GPUs have, each as a faulty kernel and a fixed
// one.
#include "tests/check/checked_kernel.h"

namespace gfxsim::test {
namespace {

/// `fix` between the two removes the finding. RDNA 2 needs none.
void expect_hazard(const std::string& first, const std::string& second, const std::string& phrase,
                   const std::string& fix) {
  expect_errors({"gfx1010", first + "\ns_nop 7\n" + second}, "missing-wait-states",
                {phrase, fmt::format("put `{}`", fix)});
  const Outcome fixed = expect_errors({"gfx1010", first + "\n" + fix + "\n" + second}, "");
  CHECK(rules(fixed, "note") == "");
  expect_errors({"gfx1030", first + "\n" + second}, "");
}

void expect_clean(const std::string& code) { expect_errors({"gfx1012", code}, ""); }

TEST_CASE("on RDNA 1, a scalar write can overtake a vector memory instruction's read") {
  const std::string store = "global_store_dword v1, v0, s[4:5]\n";
  const std::string fix = "s_waitcnt_depctr depctr_vm_vsrc(0)";
  expect_hazard(store, "s_add_u32 s4, s4, 4", "s_add_u32 writes s4, which global_store_dword", fix);
  expect_hazard(store, "s_load_dword s5, s[0:1], 0", "s_load_dword writes s5", fix);
  expect_hazard("ds_write_b32 v1, v0", "s_mov_b32 exec_lo, 1", "which ds_write_b32 may not have read", fix);
  expect_clean(store + "s_mov_b32 s8, 0");
  for (const char* between :
       {"v_mov_b32 v2, 0", "s_waitcnt_depctr 0xffe3", "s_waitcnt 0", "s_waitcnt_vscnt null, 0"})
    expect_clean(store + between + "\ns_mov_b32 s4, 0");
}

TEST_CASE("on RDNA 1, a vector write can overtake a scalar load's read") {
  const std::string load = "s_load_dword s8, s[4:5], 0\n";
  expect_hazard(load, "v_readfirstlane_b32 s4, v0", "writes s4, which s_load_dword", "s_mov_b32 null, 0");
  expect_hazard(load, "v_cmp_eq_u32 s5, v0, v1", "writes s5", "s_mov_b32 null, 0");
  expect_clean(load + "v_readfirstlane_b32 s9, v0");
  expect_clean(load + "s_waitcnt lgkmcnt(0)\nv_readfirstlane_b32 s4, v0");
}

TEST_CASE("on RDNA 1, v_cmpx can overtake a read of EXEC, and v_permlane can overtake v_cmpx") {
  const std::string compare = "v_cmpx_ne_u32 1, v1\n";
  expect_hazard("s_mov_b32 s8, exec_lo\nv_mov_b32 v2, 0", compare, "which s_mov_b32 may not have read",
                "s_waitcnt_depctr depctr_sa_sdst(0)");
  expect_clean("s_mov_b32 s8, exec_lo\nv_cmp_eq_u32 vcc_lo, v0, v1\n" + compare);
  expect_clean("s_mov_b32 s8, exec_lo\nv_add_co_u32 v2, null, v0, v1\n" + compare);
  expect_hazard(compare + "v_nop", "v_permlane16_b32 v0, v1, 0, 0", "writes EXEC, and v_permlane16_b32",
                "v_mov_b32 v0, v0");
}

TEST_CASE("on RDNA 1, a branch must not lie between the LDS and vector memory") {
  const std::string lds = "ds_write_b32 v1, v0\n";
  const std::string global = "global_store_dword v1, v0, s[4:5]\n";
  const std::string fix = "s_waitcnt_vscnt null, 0";
  expect_hazard(lds + "s_branch 0", global, "between ds_write_b32 and global_store_dword", fix);
  expect_hazard(global + "s_cbranch_execz 0", lds, "between global_store_dword and ds_write_b32", fix);
  expect_clean(lds + global);
  expect_clean(lds + "s_branch 0\n" + lds + global);
  const Outcome waited = expect_errors({"gfx1010", lds + "s_waitcnt lgkmcnt(0)\ns_branch 0\n" + global}, "");
  CHECK(rules(waited, "note") == "cautionary-wait-states");
}

void expect_bug(const std::string& faulty, const std::string& fixed, const std::string& phrase) {
  expect_errors({"gfx1010", faulty}, "hardware-bug", {phrase});
  expect_errors({"gfx1010", fixed}, "");
  expect_errors({"gfx1030", faulty}, "");
}

TEST_CASE("instructions that RDNA 1 gets wrong") {
  const std::string nops = ".fill 63, 4, 0xbf800000\n";
  expect_bug("s_branch 0x3f\n" + nops, "s_branch 1f\n" + nops + "1:", "offset is 0x3f");
  expect_bug("s_cbranch_execz 0x3f\n" + nops, "s_cbranch_execz 0x3e\n" + nops, "offset is 0x3f");
  expect_bug("s_inst_prefetch 1", "s_nop 0", "can hang");
  expect_bug("v_mov_b32 v2, 8\nscratch_store_byte v2, v0, off offset:-3",
             "v_mov_b32 v2, 9\ns_mov_b32 s8, 8\nscratch_store_byte v2, v0, off offset:-4\n"
             "scratch_store_byte off, v0, s8 offset:-3",
             "no multiple of 4");
  expect_bug("v_lshlrev_b32 v2, 3, v0\nds_write_b64 v2, v[0:1] offset:4",
             "v_lshlrev_b32 v2, 3, v0\nds_write2_b32 v2, v0, v1 offset0:1 offset1:2\nds_write_b64 v2, v[0:1]",
             "8 bytes goes wrong at LDS byte 4");
  const std::string address = "v_add_nc_u32 v2, s4, v1\nv_mov_b32 v3, s5\n";
  expect_bug(address + "flat_store_dword v[2:3], v0 offset:8",
             address + "global_store_dword v[2:3], v0, off offset:8", "ignores its offset");
}

TEST_CASE("the early use of a transcendental result is a note on RDNA 3, and nothing on RDNA 3.5") {
  const std::string code = "v_rcp_f32 v2, v1\nv_add_f32 v3, v2, v2";
  CHECK(rules(expect_errors({"gfx1103", code}, ""), "note") == "cautionary-wait-states");
  CHECK(rules(expect_errors({"gfx1150", code}, ""), "note") == "");
}

TEST_CASE("an instruction of a relative is the kernel's fault") {
  struct Case {
    const char* words;
    const char* has;
    const char* lacks;
  };
  for (const auto& [words, has, lacks] : std::to_array<Case>({
           {"0xd3a80002, 0x1c020100", "gfx906", "gfx900"},    // v_dot4_i32_i8
           {"0x76040100", "gfx906", "gfx904"},                // v_fmac_f32
           {"0xcc164002, 0x1c020100", "gfx1012", "gfx1010"},  // v_dot4_i32_i8
           {"0x3e040100", "gfx1010", "gfx1031"},              // v_mac_f32
           {"0xa0080404", "gfx1150", "gfx1103"},              // s_add_f32
       })) {
    INFO(std::string(words));
    const std::string code = std::string(".long ") + words;
    expect(CheckedKernel{has, code}.run("run"), 0);
    expect(CheckedKernel{lacks, code}.run("run"), 1, {std::string("not an instruction of ") + lacks});
  }
}

}  // namespace
}  // namespace gfxsim::test
