// The rules for expert scheduling, replay, clauses and operands, which `check` and `lint` share.
#include "tests/lint/support.h"

namespace gfxsim::test {
namespace {

const std::string kVectorLoad = "global_load_b32 v1, v2, s[0:1];";
const std::string kIllegal = "error illegal-operands";
const std::string kReplay = "error unsafe-replay";

TEST_CASE("expert scheduling owes waits in both directions") {
  const std::string expert = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2;";
  const std::string missing = "error missing-alu-wait";
  const std::string two_reads = expert + "ds_load_b32 v1, v2; ds_load_b32 v3, v4;";
  for (const char* target : {"gfx1201", "gfx1250"}) {
    check_cases(
        target,
        {{"v_mov_b32 v2, 0;" + kVectorLoad + "v_mov_b32 v2, 0", ""},
         {expert + "v_mov_b32 v2, 0;" + kVectorLoad, missing},
         {expert + "v_mov_b32 v1, 0;" + kVectorLoad, missing},
         {expert + "v_mov_b32 v3, v1;" + kVectorLoad, "note cautionary-wait-states"},
         {expert + "v_mov_b32 v2, 0; v_mov_b32 v3, 0; s_wait_alu depctr_va_vdst(1);" + kVectorLoad, ""},
         {expert + "v_rcp_f32 v2, v4; v_mov_b32 v3, 0; s_wait_alu depctr_va_vdst(1);" + kVectorLoad, missing},
         {expert + kVectorLoad + "v_mov_b32 v2, 0", missing},
         {expert + kVectorLoad + "ds_load_b32 v2, v3", missing},
         {expert + kVectorLoad + "s_wait_dscnt 0; v_mov_b32 v2, 0", missing},
         {expert + kVectorLoad + "s_wait_loadcnt 0; v_mov_b32 v2, 0", ""},
         {two_reads + "s_wait_alu depctr_vm_vsrc(1); v_mov_b32 v2, 0", ""},
         {two_reads + "s_wait_alu depctr_vm_vsrc(1); v_mov_b32 v4, 0", missing},
         {two_reads + "s_wait_dscnt 1; v_mov_b32 v2, 0", ""}});
  }
}

TEST_CASE("CDNA 5 must be able to replay an access until it is translated") {
  const std::string groups = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1;";
  const std::string atomic = "global_atomic_add_u32 v4, v5, s[0:1];";
  check_cases("gfx1250", {{kVectorLoad + "v_mov_b32 v2, 0", ""},
                          {groups + kVectorLoad + "v_mov_b32 v2, 0", kReplay},
                          {groups + kVectorLoad + "s_mov_b32 s1, 0", kReplay},
                          {groups + kVectorLoad + "s_mov_b32 exec_lo, -1", kReplay},
                          {groups + kVectorLoad + "s_wait_xcnt 0; v_mov_b32 v2, 0", ""},
                          {groups + kVectorLoad + "s_wait_loadcnt 0; v_mov_b32 v2, 0", ""},
                          {groups + kVectorLoad + "s_wait_xcnt 1; v_mov_b32 v2, 0", kReplay},
                          {groups + "s_load_b32 s4, s[0:1], 0; s_mov_b32 s0, 0", kReplay},
                          {kVectorLoad + atomic, kReplay},
                          {kVectorLoad + "s_nop 0;" + atomic, ""},
                          {groups + kVectorLoad + "s_nop 0;" + atomic, kReplay},
                          {groups + atomic + atomic, ""},
                          {"s_load_b64 s[0:1], s[0:1], 0", kReplay},
                          {"s_load_b32 s0, s[0:1], 0", ""},
                          {"s_load_b32 s4, s[0:1], 0; s_load_b32 s0, s[2:3], 0", kReplay},
                          {"s_load_b32 s4, s[0:1], 0; s_prefetch_inst_pc_rel 0, null, 1", kReplay},
                          {"flat_load_b32 v9, v[0:1]; flat_load_b32 v0, v[2:3]", kReplay},
                          {kVectorLoad + "global_load_b32 v2, v3, s[0:1]", ""}});
}

TEST_CASE("a soft clause is an error with XNACK on, a note where it may be, and nothing with it off") {
  for (const auto& [target, finding] : {std::pair<std::string, std::string>("gfx942:xnack+", kReplay),
                                        {"gfx942", "note cautionary-replay"},
                                        {"gfx942:xnack-", ""}}) {
    const std::string first = "global_load_dword v4, v[0:1], off;";
    check_cases(target, {{first + "global_load_dword v0, v[2:3], off", finding},
                         {first + "s_nop 0; global_load_dword v0, v[2:3], off", ""},
                         {"global_load_dword v2, v[2:3], off;" + first, finding},
                         {"s_load_dword s4, s[0:1], 0; s_load_dword s0, s[2:3], 0", finding},
                         {"s_load_dwordx4 s[0:3], s[0:1], 0", finding}});
  }
}

TEST_CASE("a hard clause holds one type of instruction") {
  const std::string broken = "error broken-clause";
  check_cases("gfx1100",
              {{"s_clause 1;" + kVectorLoad + "global_load_b32 v3, v2, s[0:1]; s_mov_b32 s4, 0", ""},
               {"s_clause 1;" + kVectorLoad + "s_mov_b32 s4, 0", broken},
               {"s_clause 1;" + kVectorLoad + "global_store_b32 v2, v3, s[0:1]", broken},
               {"s_clause 1;" + kVectorLoad, broken},
               {"global_store_b32 v2, v3, s[0:1]; s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)",
                "error missing-wait-states"}});
  check_cases("gfx1010:xnack-", {{"s_clause 1; global_load_dword v1, v2, s[0:1]; s_mov_b32 s4, 0", ""}});
  check_cases("gfx90a:xnack-", {{"ds_gws_barrier v0 gds; s_nop 0", broken},
                                {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 28, 1), 1; s_nop 0; v_mov_b32 v0, 0",
                                 "error missing-wait-states"}});
}

TEST_CASE("operands that the assembler would refuse are errors") {
  check_cases("gfx942",
              {{".long 0xd3cc8000, 0x040a0500", kIllegal},  // a 32x32 MFMA to a[0:15], with C in a[2:17]
               {"v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[2:5]", ""},
               {"v_mfma_f32_32x32x8_f16 v[0:15], v[0:1], v[16:17], 0", "note doubtful-operands"},
               {".long 0xd2800001, 0x00020d04", kIllegal},  // v_add_f64 v[1:2], v[4:5], v[6:7]
               {".long 0xbe810102", kIllegal},              // s_mov_b64 s[1:2], s[2:3]
               {".long 0xd1010000, 0x00000602", kIllegal},  // v_add_f32 v0, s2, s3
               {"v_add_f32 v0, s2, s2; v_writelane_b32 v1, s1, m0", ""}});
  check_cases("gfx1201", {{"v_wmma_f32_16x16x16_f16 v[0:7], v[4:7], v[8:11], 0", kIllegal},
                          {"v_wmma_f32_16x16x16_f16 v[0:7], v[12:15], v[16:19], v[2:9]", kIllegal},
                          {"v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[8:15]", ""},
                          {"v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v8", ""},
                          {".long 0xc9080b04, 0x00000d08", kIllegal},  // two v_dual_add_f32, of v4 and of v8
                          {".long 0xc9080b04, 0x00000d09", ""},
                          {".long 0xd6130000, 0x00080200", kIllegal}});  // v_fma_f32 v0, s0, s1, s2
  check_cases("gfx1250", {{"v_cvt_scale_pk8_f16_fp8 v[0:3], v[2:3], v8", kIllegal},
                          {"v_cvt_scalef32_pk8_fp8_f32 v[0:1], v[0:7], v8", "note doubtful-operands"},
                          {"v_cmpx_eq_u32 v0, v1; v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], 0",
                           "note lanes-off"}});
}

TEST_CASE("check knows the register that M0 chooses") {
  const auto check = [](int index) {
    const Folder folder;
    folder.write(
        "k.s",
        kernel_text(
            "k",
            fmt::format("v_mov_b32 v0, 0; ds_read_b32 v6, v0; s_mov_b32 m0, {}; v_movrels_b32 v1, v4", index),
            "gfx1030"));
    return gfxsim({"check", folder.write("k.yaml", "code: k.s\ngrid: [1]\nblock: [32]\nlds: 64\nargs: []\n")},
                  "--target gfx1030");
  };
  expect(check(1), 0);
  expect(check(2), 1, {"1 error (wait)"});
}

}  // namespace
}  // namespace gfxsim::test
