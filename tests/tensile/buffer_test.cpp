// What Tensile's edge and tail code relies on: buffer range checks, and loads of half a register.
#include <fmt/format.h>

#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

/// Runs `body` on eight lanes. It finds 4 * lane in v1, and in s[4:7] a descriptor of the first 20 bytes of
/// `data`, whose word i is 0x100 + i in its low half and 0x200 + i in its high half. v2 starts as 0x77777777
/// and ends in `out`. The expected values are expressions of i.
void check_lanes(const std::string& target, const std::string& body, const std::string& out,
                 const std::string& data = "word") {
  INFO(target << ": " << body);
  const bool is_gfx9 = target.starts_with("gfx9");
  const Folder folder;
  folder.write("kernel.s",
               fmt::format(R"(
    .text
    .globl lanes
    .p2align 8
    .type lanes,@function
    lanes:
      s_load_dwordx2 s[4:5], s[0:1], 0
      s_load_dwordx2 s[8:9], s[0:1], 8
      s_mov_b32 s6, 20
      s_mov_b32 s7, {}
      v_lshlrev_b32 v1, 2, v0
      v_mov_b32 v4, v1
      v_mov_b32 v2, 0x77777777
      s_waitcnt lgkmcnt(0)
      {}
      s_waitcnt vmcnt(0)
      global_store_dword v4, v2, s[8:9]
      s_endpgm
    .rodata
    .p2align 6
    .amdhsa_kernel lanes
      .amdhsa_user_sgpr_kernarg_segment_ptr 1
      .amdhsa_kernarg_size 16
      .amdhsa_next_free_vgpr 8
      .amdhsa_next_free_sgpr 16
      {}
    .end_amdhsa_kernel
  )",
                           is_gfx9 ? "0x20000" : "0x31004000", body,
                           target == "gfx90a" || target == "gfx942" ? ".amdhsa_accum_offset 8" : ""));
  const std::string launch = folder.write("launch.yaml", fmt::format(R"(
code: kernel.s
grid: [1]
block: [8]
args: [data, out]
let: {{word: 0x2000100 + i * 0x10001}}
buffers:
  data: {{type: u32, shape: [8], fill: word, expect: "{}"}}
  out: {{type: u32, shape: [8], expect: "{}"}}
)",
                                                                     data, out));
  expect(gfxsim({"run", launch, "--target", target}), 0);
}

constexpr auto kTargets = {"gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100"};

TEST_CASE("a buffer load gives zero beyond the range") {
  for (const char* target : kTargets) {
    check_lanes(target, "buffer_load_dword v2, v1, s[4:7], 0 offen", "i < 5 ? word : 0");
    check_lanes(target, "buffer_load_dword v2, v1, s[4:7], 8 offen offset:4", "i < 2 ? word + 0x30003 : 0");
    check_lanes(target, "v_mov_b32 v1, -1\n buffer_load_dword v2, v1, s[4:7], 0 offen", "0");
  }
}

TEST_CASE("each word of a wide buffer load is checked alone") {
  for (const char* target : kTargets)
    check_lanes(target, "buffer_load_dwordx2 v[2:3], v1, s[4:7], 0 offen", "i < 5 ? word : 0");
}

TEST_CASE("a buffer store beyond the range vanishes") {
  for (const char* target : kTargets)
    check_lanes(target, "buffer_store_dword v2, v1, s[4:7], 0 offen", "0x77777777",
                "i < 5 ? 0x77777777 : word");
}

TEST_CASE("a d16 load clears the other half under SRAM ECC, and otherwise keeps it") {
  for (const std::string target : kTargets) {
    const bool keeps = !target.starts_with("gfx9");
    check_lanes(target, "buffer_load_short_d16 v2, v1, s[4:7], 0 offen",
                fmt::format("(i < 5 ? word & 0xffff : 0) | {}", keeps ? 0x77770000 : 0));
    check_lanes(target, "buffer_load_short_d16_hi v2, v1, s[4:7], 0 offen",
                fmt::format("(i < 5 ? (word & 0xffff) << 16 : 0) | {}", keeps ? 0x7777 : 0));
  }
}

}  // namespace
}  // namespace gfxsim::test
