// The kinds undefined, bounds and overflow.
#include "tests/check/checked_kernel.h"

namespace gfxsim::test {
namespace {

const std::string kStore = "\ns_waitcnt 0\ns_nop 7\nglobal_store_dword v1, v2, s[4:5]";
const std::string kUnwritten = "unwritten-value-used";

TEST_CASE("a value that was never written is a fault where it reaches an output, an address or a branch") {
  expect_errors({"gfx942", "v_add_u32 v2, v9, v0" + kStore}, kUnwritten,
                {"v9 is read before it is written", "reaches out"});
  expect_errors({"gfx942", "v_add_u32 v2, s20, v0" + kStore}, kUnwritten, {"s20"});
  expect_errors({"gfx942", "v_and_b32 v2, 4, v9\nglobal_load_dword v3, v2, s[4:5]"}, kUnwritten,
                {"an address"});
  expect_errors({"gfx942", "global_load_dword v3, v9, s[4:5]"}, "memory-fault " + kUnwritten, {"an address"});
  expect_errors({"gfx942", "s_cmp_eq_u32 s20, 0\ns_cbranch_scc1 end\nds_write_b32 v1, v0\nend:"}, kUnwritten,
                {"a branch"});
  expect_errors({"gfx942", "v_cmpx_eq_u32 0, v9"}, kUnwritten, {"a branch"});
  expect_errors({"gfx942", "v_cndmask_b32 v2, v0, v1, vcc" + kStore}, kUnwritten, {"vcc"});
  expect_errors({"gfx942", "global_atomic_add v1, v9, s[4:5]"}, kUnwritten);
  expect_errors({"gfx942", "ds_read_b32 v2, v1" + kStore}, kUnwritten, {"LDS byte 0"});
  expect_errors({"gfx942", "scratch_load_dword v2, off, off offset:4" + kStore}, kUnwritten,
                {"scratch byte 4"});
  expect_errors({"gfx942", "ds_add_u32 v1, v0\nds_read_b32 v2, v1" + kStore}, kUnwritten, {"LDS byte"});
  expect_errors({"gfx942", "ds_write_b32 v1, v9\nds_read_b32 v2, v1" + kStore}, kUnwritten, {"v9"});
  expect_errors({"gfx1201", "v_mov_b32 v2, s2\nglobal_store_b32 v1, v2, s[4:5]"}, kUnwritten, {"ttmp9"});
}

TEST_CASE("a branch or a mask that an unwritten value decides is harmless if what it skips is") {
  const std::string branch = "v_mov_b32 v2, 0\ns_cmp_eq_u32 s20, 0\n";
  for (const std::string& detour :
       {branch + "s_cbranch_scc1 end\nv_mov_b32 v2, 1\nend:",
        branch + "s_cbranch_scc0 end\nv_mov_b32 v2, 1\nend:",
        branch + "s_cbranch_scc0 other\nv_mov_b32 v2, 1\ns_branch end\nother: v_mov_b32 v2, 2\nend:",
        std::string("v_mov_b32 v2, 0\nv_cmpx_eq_u32 0, v9\nv_mov_b32 v2, 1\ns_mov_b64 exec, -1"),
        std::string("v_mov_b32 v2, 0\nv_cmpx_ne_u32 0, v9\nv_mov_b32 v2, 1\ns_mov_b64 exec, -1")}) {
    expect_errors({"gfx942", detour + kStore}, kUnwritten, {"is read before it is written", "reaches out"});
    expect_errors({"gfx942", detour + "\nv_mov_b32 v2, 3" + kStore}, "");
    // The shadow is in step again afterwards.
    expect_errors({"gfx942", detour + "\nv_mov_b32 v2, v10" + kStore}, kUnwritten, {"v10"});
  }
  for (const char* skipped : {"s_waitcnt vmcnt(0)", "s_barrier", "s_endpgm", "s_trap 2",
                              "spin: s_branch spin", "global_load_dword v3, v1, s[4:5]"}) {
    expect_errors({"gfx942", fmt::format("{}s_cbranch_scc0 end\n{}\nend:", branch, skipped)}, kUnwritten,
                  {"a branch"});
  }
  expect_errors({"gfx942", "v_cmpx_ne_u32 0, v9\nds_write_b32 v1, v0\ns_mov_b64 exec, -1"}, kUnwritten,
                {"a branch"});
}

TEST_CASE("a read far outside the LDS gives a zero that a kernel may count on, and an overrun does not") {
  const auto read = [](const char* address, const char* instruction = "ds_read_b32 v2, v3") {
    return CheckedKernel{"gfx942", fmt::format("v_mov_b32 v3, {}\n{}{}", address, instruction, kStore)};
  };
  for (const char* address : {"0xf00000", "0x80000000"})
    CHECK(rules(expect_errors(read(address), ""), "note") == "outside-lds");
  for (const char* address : {"0x10000", "0x28000", "-4", "-4096"})
    expect_errors(read(address), "outside-value-used");
  expect_errors(read("0xf00000", "ds_add_rtn_u32 v2, v3, v0"), "outside-value-used");
}

TEST_CASE("only the bits and lanes that are used count") {
  for (const char* code : {
           "v_mov_b32 v3, v9\nds_write_b32 v1, v3\nscratch_store_dword off, v3, off\nv_mov_b32 v2, 0",
           "v_and_b32 v2, 0, v9",
           "s_mov_b64 vcc, -1\nv_cndmask_b32 v2, v9, v0, vcc",
           "ds_write_b16 v1, v0\nds_read_b32 v2, v1\ns_waitcnt 0\nv_and_b32 v2, 0xffff, v2",
           "s_mov_b64 exec, 3\nv_mov_b32 v2, v0",
           "v_writelane_b32 v9, 7, 3\ns_nop 4\nv_readlane_b32 s8, v9, 3\ns_nop 4\nv_mov_b32 v2, s8",
           "scratch_store_dword off, v0, off\nscratch_load_dword v2, off, off",
       })
    expect_errors({"gfx942", code + kStore}, "");
  const std::string half = "ds_write_b16 v1, v0\nds_read_b32 v2, v1\ns_waitcnt 0\n";
  expect_errors({"gfx942", half + "global_store_short v1, v2, s[4:5]"}, "");
  expect_errors({"gfx942", half + "global_store_short_d16_hi v1, v2, s[4:5]"}, kUnwritten, {"LDS byte 2"});
}

TEST_CASE("a matrix instruction spreads an unwritten row of A to that row of D alone") {
  // Lane 3 holds part of row 3, which is in the fourth register of D. The two products share their operands.
  const std::string code = R"(v_mov_b32 v5, 1.0
s_mov_b64 exec, -9
v_mov_b32 v4, 1.0
s_mov_b64 exec, -1
s_nop 4
v_mfma_f32_16x16x4_f32 v[8:11], v4, v5, 0
v_mfma_f32_16x16x4_f32 v[12:15], v4, v5, 0
s_nop 15
)";
  expect_errors({"gfx942", code + "v_mov_b32 v2, v14" + kStore}, "");
  expect_errors({"gfx942", code + "v_mov_b32 v2, v15" + kStore}, kUnwritten, {"v4", "lane 3"});
}

TEST_CASE("the checks leave the kernel's result as it was") {
  CheckedKernel kernel{"gfx942", "global_store_dword v1, v9, s[4:5]"};
  kernel.out = "{type: i32, shape: [64], fill: zero, expect: -1}";
  CHECK(expect_errors(kernel, kUnwritten).number("/validation/mismatches") == 0);
}

TEST_CASE("a load past the end is found although its page is there") {
  const auto load = [](int offset) {
    return CheckedKernel{"gfx942", fmt::format("global_load_dword v2, v1, s[4:5] offset:{}", offset)};
  };
  expect_errors(load(3748), "");
  expect_errors(load(3749), "load-past-end", {"byte 4001 of out", "lane 63"});
  CHECK(load(3749).run("run").exit_code == 0);
  expect_errors({"gfx942", "s_mov_b32 s70, 0"}, "scalar-register");
  expect_errors({"gfx942", "v_mov_b32 v200, 0"}, "memory-fault");
}

TEST_CASE("what production kernels do on purpose is a counted note, until it reaches an output") {
  const Outcome parked = expect_errors({"gfx942", "ds_write_b32 v1, v0 offset:65000", 2}, "");
  CHECK(rules(parked, "note") == "outside-lds");
  CHECK(parked.number("/findings/0/count") == 128);
  expect_errors({"gfx942", "ds_read_b32 v3, v1 offset:65000\nv_mov_b32 v2, 0" + kStore}, "");
  expect_errors({"gfx942", "ds_read_b32 v2, v1 offset:65000" + kStore}, "outside-value-used");
  // Hardware rounds the LDS up, and so hides this one.
  expect_errors({"gfx942", "ds_write_b32 v1, v0 offset:748\nds_read_b32 v2, v1 offset:748" + kStore},
                "outside-value-used", {"LDS byte 1000"});

  const Outcome dropped = expect_errors(
      {"gfx942",
       "s_movk_i32 s6, 40\ns_mov_b32 s7, 0x20000\nbuffer_load_dword v2, v1, s[4:7], 0 offen" + kStore},
      "");
  CHECK(rules(dropped, "note") == "dropped-by-range-check");
  CHECK(dropped.number("/findings/0/count") == 54);

  const std::string widened = "s_load_dwordx4 s[8:11], s[0:1], 8\ns_waitcnt 0\n";
  expect_errors({"gfx942", widened + "v_mov_b32 v2, s9" + kStore}, "");
  expect_errors({"gfx942", widened + "v_mov_b32 v2, s10" + kStore}, "missing-argument-used");
}

TEST_CASE("an offset that wraps is an error if the run goes wrong, and otherwise a note") {
  const Folder folder;
  folder.write("copy.hip",
               R"(extern "C" __global__ void copy(const float* a, const float* b, float* d, int ld) {
  const int row = threadIdx.x;
  d[row] = *(const float*)((const char*)a + (OFFSET)row * ld * 4) * b[0];
})");
  const std::string launch = folder.write("copy.yaml", R"(code: copy.hip
params: {OFFSET: long}
gemm: {a: f32, b: f32, d: f32, compute: f32, order: row, trans: NN}
grid: [1]
block: [m]
args: [a, b, d, lda]
)");
  for (const char* target : {"gfx906", "gfx942", "gfx1100", "gfx1201"}) {
    const auto check = [&](const char* type, int rows) {
      return gfxsim({"check", launch, "--target", target},
                    fmt::format("-m {} -n 1 -k 1 --lda 268435457 --set OFFSET={}", rows, type));
    };
    INFO(std::string(target));
    CHECK(check("long", 8).at("/findings") == "[]");
    CHECK(rules(check("unsigned", 8)) == "offset-wraps");
    CHECK(check("unsigned", 4).exit_code == 0);
    CHECK(rules(check("int", 4)) == "memory-fault offset-wraps");
  }
}

}  // namespace
}  // namespace gfxsim::test
