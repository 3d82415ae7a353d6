// The rules against the ISA guides' own figures, and against the wait states that LLVM inserts.
#include <fmt/format.h>

#include <algorithm>

#include "sim/check/hazards/pairs.h"
#include "sim/check/hazards/scalar_forwarding.h"
#include "sim/code/loader.h"
#include "tests/support/bare_wave.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

using Code = std::vector<isa::Disassembly>;

struct Finding {
  bool is_error;
  std::string message;
  std::string fix;
};

/// The hazards of code that runs straight through.
std::vector<Finding> hazards_in(std::span<const isa::Disassembly> code, const isa::KernelShape& shape) {
  std::vector<isa::Instruction> instructions(code.size());
  isa::BlockState block{{.mode = 0xf0}};
  const hazards::PairChecker pairs(shape);
  hazards::Window window;
  hazards::ScalarWrites writes;
  std::vector<Finding> found;
  for (std::size_t index = 0; index < code.size(); ++index) {
    isa::decode(code[index], shape, block, instructions[index]);
    for (const auto& hazard :
         {pairs.step(window, instructions[index]), step_scalar_writes(writes, instructions[index], shape)}) {
      if (hazard) found.push_back({hazard->is_error, hazard->message, hazard->fix});
    }
  }
  return found;
}

isa::KernelShape shape_of(const std::string& name, u32 lanes) {
  const isa::Target* target = isa::find_target(name);
  return {target, lanes, 1024, target->has(isa::Feature::mfma) ? 256U : 0U};
}

/// `second` needs so many of `filler` after `first`.
struct Pair {
  const char* first;
  const char* second;
  u32 need;
  const char* filler = "s_nop 0";
  bool is_error = true;
};

void check_pairs(const std::string& target, u32 lanes, const std::vector<Pair>& pairs) {
  std::string text;
  for (const Pair& pair : pairs)
    text += fmt::format("{}\ns_endpgm\n{}\n{}\ns_endpgm\n", pair.first, pair.filler, pair.second);
  const Code all = assemble(target, lanes, text);
  auto next = all.begin();
  const auto take = [&] {
    const auto end = std::ranges::find(next, all.end(), "s_endpgm", &isa::Disassembly::text);
    return Code(std::exchange(next, end + 1), end);
  };
  for (const Pair& pair : pairs) {
    INFO(target, ": ", std::string(pair.first), " then ", std::string(pair.second));
    const Code first = take();
    const Code rest = take();
    const auto with_fillers = [&](u32 count) {
      Code code = first;
      code.insert(code.end(), count, rest.front());
      code.insert(code.end(), rest.begin() + 1, rest.end());
      return hazards_in(code, shape_of(target, lanes));
    };
    CHECK(with_fillers(pair.need).empty());
    if (pair.need == 0) continue;
    const std::vector<Finding> found = with_fillers(pair.need - 1);
    REQUIRE(found.size() == 1);
    CHECK(found[0].is_error == pair.is_error);
    if (found[0].fix.find("depctr") == std::string::npos)
      CHECK(found[0].message.starts_with("1 wait state is missing"));
  }
}

TEST_CASE("the general table holds from Vega to CDNA 4") {
  for (const std::string target : {"gfx906", "gfx908", "gfx90a", "gfx942", "gfx950"}) {
    const bool newer = target >= "gfx942";
    const char* store = "global_store_dwordx4 v[0:1], v[4:7], off";
    check_pairs(target, 64,
                {{"s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)", 2},
                 {"s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0", "s_getreg_b32 s1, hwreg(HW_REG_HW_ID)", 0},
                 {"v_cmp_eq_u32 vcc, v0, v1", "v_mov_b32 v2, src_vccz", 5},
                 {"v_readfirstlane_b32 s4, v0", "v_readlane_b32 s5, v1, s4", 4},
                 {"v_cmp_eq_u32 vcc, v0, v1", "v_div_fmas_f32 v2, v3, v4, v5", 4},
                 {"v_readfirstlane_b32 s4, v0", "global_load_dword v1, v2, s[4:5]", 5},
                 {"s_mov_b32 s4, 0", "global_load_dword v1, v2, s[4:5]", 0},
                 {"v_mov_b32 v1, 0", "v_mov_b32 v2, v1 row_shr:1", 2},
                 {"v_cmpx_eq_u32 vcc, v0, v1", "v_mov_b32 v2, v3 row_shr:1", 5},
                 {"s_mov_b32 m0, 0", "s_movrels_b32 s0, s1", 1},
                 {"s_mov_b32 m0, 0", "ds_write_addtid_b32 v0", 1},
                 {"s_mov_b32 m0, 0", "ds_write_b32 v0, v1", 0},
                 {store, "v_mov_b32 v6, 0", newer ? 2U : 1U},
                 {store, "v_mov_b32 v0, 0", 0},
                 {"buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen", "v_mov_b32 v6, 0", newer ? 1U : 0U,
                  "s_nop 0", false},
                 {"v_rcp_f32 v0, v1", "v_mov_b32 v2, v0", newer ? 1U : 0U},
                 {"v_rcp_f32 v0, v1", "v_rcp_f32 v2, v0", 0},
                 {"v_readfirstlane_b32 s4, v0", "v_add_u32 v1, s4, v1", newer ? 2U : 0U},
                 {"v_mov_b32 v0, 0", "v_readfirstlane_b32 s4, v0", newer ? 1U : 0U},
                 {"v_cmpx_eq_u32 vcc, v0, v1", "v_readfirstlane_b32 s4, v2", newer ? 4U : 0U},
                 {"v_mov_b32_sdwa v0, v1 dst_sel:WORD_1", "v_mov_b32 v2, v0", newer ? 1U : 0U}});
  }
}

TEST_CASE("what only LLVM asks for is a note, unless hardware is known to fail") {
  check_pairs(
      "gfx942", 64,
      {{"buffer_store_dwordx4 v[4:7], v0, s[0:3], s4 offen", "v_pk_mul_f32 v[4:5], v[8:9], v[8:9]", 1},
       {"v_cmp_eq_u32 vcc, v0, v1", "v_cndmask_b32 v2, v3, v4, vcc", 2, "s_nop 0", false},
       {"s_mov_b32 m0, 0", "buffer_load_dword v0, s[0:3], 0 offen lds", 1, "s_nop 0", false},
       {"s_mov_b32 m0, 0", "global_load_lds_dword v[0:1], off", 1},
       {"v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0", "v_accvgpr_read_b32 v4, a0", 7,
        "v_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[2:3], 0", false}});
}

TEST_CASE("MFMA needs what the guides' tables say") {
  const char* old16 = "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[4:7]";
  const char* old32 = "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[16:31]";
  const char* read = "v_accvgpr_read_b32 v4, a1";
  const char* f64 = "v_mfma_f64_16x16x4f64 v[8:15], v[0:1], v[2:3], v[8:15]";
  check_pairs("gfx908", 64,
              {{old16, read, 10},
               {old32, read, 18},
               {old32, "v_accvgpr_write_b32 a1, 0", 15},
               {old32, "v_accvgpr_write_b32 a17, 0", 13},
               {"v_accvgpr_write_b32 a4, 0", old16, 1},
               {"v_accvgpr_write_b32 a1, 0", read, 3},
               {read, "global_store_dword v[0:1], v4, off", 2},
               {"v_mov_b32 v0, 0", old16, 2}});
  check_pairs("gfx90a", 64,
              {{old16, read, 11},
               {old32, "ds_write_b32 v0, a3", 19},
               {old16, "v_accvgpr_write_b32 a5, 0", 7},
               {f64, f64, 0},
               {f64, "v_mov_b32 v0, v8", 11},
               {f64, "ds_write_b32 v0, v8", 18},
               {"v_dot2_f32_f16 v0, v1, v2, v0", "v_dot2_f32_f16 v0, v1, v2, v0", 0},
               {"v_dot2_f32_f16 v0, v1, v2, v0", "v_dot2_f32_f16 v3, v0, v2, v3", 3},
               {"v_dot2_f32_f16 v0, v1, v2, v0", "v_mov_b32 v3, v0", 3}});
  for (const u32 more : {0, 1}) {
    check_pairs(more == 0 ? "gfx942" : "gfx950", 64,
                {{old16, read, 7 + more},
                 {old32, read, 11 + more},
                 {old16, "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[0:3]", 0},
                 {old16, "v_mfma_f32_16x16x16f16 a[8:11], v[0:1], v[2:3], a[2:5]", 5 + more},
                 {old16, "v_mfma_f32_16x16x16f16 a[8:11], a[0:1], v[2:3], 0", 7 + more},
                 {"v_mfma_f32_32x32x2f32 a[0:15], v0, v1, 0", read, 18},
                 {"v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[2:3], a[0:3]", read, 5},
                 {"v_cmpx_eq_u32 vcc, v8, v9", old16, 4},
                 {f64, "v_mov_b32 v0, v8", 11 + 8 * more}});
  }
  check_pairs("gfx950", 64, {{"v_mov_b32 v1, 0", "v_permlane32_swap_b32 v0, v1", 2}});
}

TEST_CASE("a load may overwrite an MFMA's addend where it cannot return in time") {
  const std::string short_mfma = "v_mfma_f32_16x16x32_bf16 v[12:15], v[4:7], v[4:7], v[8:11]";
  check_pairs("gfx950", 64,
              {{short_mfma.c_str(), "ds_read_b128 v[8:11], v20", 3, "s_nop 0", false},
               {short_mfma.c_str(), "v_mov_b32 v8, 0", 3}});
  const auto is_error = [](const std::string& then) {
    const std::vector<Finding> found =
        hazards_in(assemble("gfx90a", 64, "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[16:31]\n" + then),
                   shape_of("gfx90a", 64));
    REQUIRE(found.size() == 1);
    return found[0].is_error;
  };
  CHECK(is_error("s_nop 5\nds_read_b32 a31, v4"));
  CHECK(!is_error("s_nop 6\nds_read_b32 a31, v4"));
  CHECK(!is_error("global_load_dword a31, v[4:5], off"));
}

TEST_CASE("RDNA owes vector instructions and waits for dependency counters") {
  check_pairs("gfx1030", 32,
              {{"global_atomic_fmax v[0:1], v2, off", "s_denorm_mode 0", 3},
               {"v_mov_b32 v1, 0", "v_mov_b32 v2, v1 row_shr:1", 0}});
  check_pairs("gfx1100", 32,
              {{"v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]",
                "s_nop 7\nv_wmma_f32_16x16x16_f16 v[24:31], v[0:7], v[16:23], v[24:31]", 1, "v_nop"},
               {"v_cmpx_eq_u32 v0, v1", "v_permlane16_b32 v2, v3, s0, s1", 1, "v_mov_b32 v9, v9"},
               {"v_rcp_f32 v0, v1", "v_mov_b32 v2, v0", 6, "v_mov_b32 v9, v9", false},
               {"v_rcp_f32 v0, v1\ns_waitcnt_depctr 0xfff", "v_mov_b32 v2, v0", 0},
               {"v_rcp_f32 v0, v1\nds_load_b32 v4, v5", "v_mov_b32 v2, v0", 0}});
  check_pairs("gfx1100", 64,
              {{"v_rcp_f32 v0, v1", "v_mov_b32 v2, v0", 6, "v_mov_b32 v9, v9", false},
               {"v_cndmask_b32 v0, v1, v2, s[2:3]\ns_mov_b64 s[2:3], 0", "s_mov_b32 s4, s2", 1,
                "s_waitcnt_depctr 0xfffe"}});
  check_pairs("gfx1201", 32,
              {{"v_mov_b32 v0, s2\ns_mov_b32 s3, 0", "v_mov_b32 v1, s3", 1, "s_wait_alu 0xfffe", false},
               {"v_mov_b32 v0, s2\nv_cmp_eq_u32 s2, v0, v1", "v_cndmask_b32 v0, v1, v2, s2", 1,
                "s_wait_alu 0xf1ff", false},
               {"s_mov_b32 s3, 0", "v_mov_b32 v1, s3", 0},
               {"v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[16:19], v[0:7]",
                "v_wmma_f32_16x16x16_f16 v[24:31], v[8:11], v[0:3], v[24:31]", 1, "v_nop"}});
}

TEST_CASE("in wave64, RDNA 3 cannot forward two results from either side of a change of EXEC") {
  const Code code = assemble("gfx1100", 64,
                             "v_mov_b32 v0, 0\ns_mov_b32 exec_lo, -1\nv_mov_b32 v1, 0\nv_add_f32 v2, v0, v1");
  const std::vector<Finding> found = hazards_in(code, shape_of("gfx1100", 64));
  REQUIRE(found.size() == 1);
  CHECK(found[0].fix.find("va_vdst(0)") != std::string::npos);
  CHECK(hazards_in(code, shape_of("gfx1100", 32)).empty());
}

TEST_CASE("on CDNA 5, only vector instructions cover a WMMA, and banks tell registers apart") {
  const char* f16 = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]\ns_nop 7";
  const char* i8 = "v_wmma_i32_16x16x64_iu8 v[0:7], v[8:15], v[16:23], v[0:7]";
  check_pairs(
      "gfx1250", 32,
      {{f16, "v_mov_b32 v30, v1", 4, "v_nop"},
       {f16, "v_mov_b32 v9, 0", 4, "v_nop"},
       {f16, "v_mov_b32 v30, v9", 0},
       {f16, "v_dual_mov_b32 v30, v1 :: v_dual_mov_b32 v31, 0", 4, "v_nop"},
       {f16, "v_dual_mov_b32 v30, 0 :: v_dual_mov_b32 v9, 0", 4, "v_nop", false},
       {f16, "v_rcp_f32 v30, v1", 4, "v_nop", false},
       {f16, "s_set_vgpr_msb 0x40\nv_mov_b32 v9, 0", 0},
       {f16, f16, 0},
       {f16, "v_wmma_f32_16x16x32_f16 v[24:31], v[0:7], v[16:23], 0", 5, "v_nop"},
       {i8, "v_mov_b32 v1, 0", 8, "v_nop"},
       {"v_swmmac_f32_16x16x64_f16 v[0:7], v[8:15], v[16:31], v32", "v_mov_b32 v32, 0", 2, "v_nop"},
       {"v_wmma_f32_16x16x64_fp8_fp8 v[0:7], v[8:15], v[16:23], 0", "v_mov_b32 v30, v1", 4, "v_nop", false},
       {"v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[16:17], 0", "v_mov_b32 v30, v1", 0},
       {"v_rcp_f32 v0, v1", "v_mov_b32 v1, 0", 1, "v_nop"},
       {"v_mov_b32 v1, 0", "ds_store_b32 v0, v1", 0},
       {"s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2\nv_mov_b32 v1, 0\nv_mov_b32 v2, "
        "0\ns_wait_alu depctr_va_vdst(2)",
        "s_wait_alu depctr_va_vdst(2)\nds_store_b32 v0, v1", 1, "v_mov_b32 v3, 0"}});
}

TEST_CASE("a finding says how many are missing, once, and its fix is enough") {
  const std::string mfma = "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0\ns_nop 0\n";
  const std::string reads = "v_accvgpr_read_b32 v4, a0\nv_accvgpr_read_b32 v5, a1";
  const std::vector<Finding> found = hazards_in(assemble("gfx90a", 64, mfma + reads), shape_of("gfx90a", 64));
  REQUIRE(found.size() == 1);
  CHECK(found[0].message.starts_with(
      "18 wait states are missing: v_mfma_f32_32x32x8f16 writes a0, and v_accvgpr_read_b32 reads a0"));
  CHECK(found[0].fix.starts_with("put `s_nop 15` and `s_nop 1` before v_accvgpr_read_b32"));
  CHECK(hazards_in(assemble("gfx90a", 64, mfma + "s_nop 15\ns_nop 1\n" + reads), shape_of("gfx90a", 64))
            .empty());
}

/// Each use of the instruction is fenced in, so that LLVM can fill its wait states only with NOPs.
constexpr const char* kChains = R"(
#include <hip/hip_runtime.h>
template <class T, int N> using V = T __attribute__((ext_vector_type(N)));
using h4 = V<_Float16, 4>; using h8 = V<_Float16, 8>; using h16 = V<_Float16, 16>; using i8 = V<int, 8>;
using f4 = V<float, 4>; using f8 = V<float, 8>; using f16 = V<float, 16>; using f32 = V<float, 32>;
using d4 = V<double, 4>; using i4 = V<int, 4>;
#define FENCE __builtin_amdgcn_sched_barrier(0);
#define CHAIN(name, In, Sum, ...) extern "C" __global__ void name(In* in, Sum* out) { \
  const In a = in[threadIdx.x], b = in[threadIdx.x + 64]; Sum c = out[threadIdx.x]; FENCE \
  c = __builtin_amdgcn_##name(__VA_ARGS__); FENCE c = __builtin_amdgcn_##name(__VA_ARGS__); FENCE c = c + c; FENCE \
  c = __builtin_amdgcn_##name(__VA_ARGS__); FENCE out[threadIdx.x] = c; }
#define MFMA(name, In, Sum) CHAIN(name, In, Sum, a, b, c, 0, 0, 0)
#ifdef __gfx1250__
CHAIN(wmma_f32_16x16x32_f16, h16, f8, 0, a, 0, b, 0, c, 0, 0)
CHAIN(wmma_i32_16x16x64_iu8, i8, i8, 1, a, 1, b, c, 0, 0)
CHAIN(wmma_f32_16x16x64_fp8_fp8, i8, f8, a, b, 0, c, 0, 0)
using i16 = V<int, 16>;
CHAIN(wmma_f32_16x16x128_fp8_fp8, i16, f8, a, b, 0, c, 0, 0)
CHAIN(wmma_f32_16x16x128_f8f6f4, i16, f8, 0, a, 0, b, 0, c)
#else
MFMA(mfma_f32_4x4x1f32, float, f4) MFMA(mfma_f32_16x16x4f32, float, f4) MFMA(mfma_f32_32x32x2f32, float, f16)
MFMA(mfma_f32_4x4x4f16, h4, f4) MFMA(mfma_f32_16x16x16f16, h4, f4) MFMA(mfma_f32_32x32x8f16, h4, f16)
MFMA(mfma_f32_16x16x4f16, h4, f16) MFMA(mfma_f32_32x32x4f16, h4, f32)
#ifndef __gfx908__
MFMA(mfma_f64_16x16x4f64, double, d4) MFMA(mfma_f64_4x4x4f64, double, double)
#endif
#if defined(__gfx942__) || defined(__gfx950__)
MFMA(mfma_f32_16x16x32_fp8_fp8, long, f4) MFMA(mfma_i32_16x16x32_i8, long, i4)
CHAIN(smfmac_f32_16x16x32_f16, h8, f4, a.lo, b, c, 0, 0, 0)
#endif
#ifdef __gfx950__
MFMA(mfma_f32_16x16x32_f16, h8, f4) MFMA(mfma_f32_32x32x16_f16, h8, f16)
CHAIN(mfma_scale_f32_16x16x128_f8f6f4, i8, f4, a, b, c, 0, 0, 0, 0, 0, 0)
CHAIN(mfma_scale_f32_32x32x64_f8f6f4, i8, f16, a, b, c, 4, 4, 0, 0, 0, 0)
#endif
#endif
)";

TEST_CASE("LLVM's wait states around matrix instructions are enough, and none is to spare") {
  const Folder folder;
  const std::string source = folder.write("chains.hip", kChains);
  // With XNACK, LLVM also puts NOPs between loads, for the sake of page faults.
  for (const char* target : {"gfx908:xnack-", "gfx90a:xnack-", "gfx942:xnack-", "gfx950:xnack-", "gfx1250"}) {
    for (const LoadedKernel& kernel : load_kernels(source, TargetId::parse(target))) {
      INFO(std::string(target), " ", kernel.kernel->name);
      const isa::Disassembler disassembler(kernel.target(), kernel.shape().lanes);
      Code code;
      for (u64 at = kernel.first_instruction(); at < kernel.kernel->end; at += code.back().size)
        code.push_back(disassembler.disassemble(kernel.object->code_at(at)).value());
      CHECK(hazards_in(code, kernel.shape()).empty());

      int shortened = 0;
      for (std::size_t index = 0; index < code.size(); ++index) {
        const std::string& text = code[index].text;
        if (!text.starts_with("s_nop") && text != "v_nop") continue;
        Code shorter = code;
        if (text == "v_nop" || text == "s_nop 0") {
          shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(index));
        } else {
          shorter[index].text = fmt::format("s_nop {}", std::stoi(text.substr(6)) - 1);
        }
        INFO(code[index - 1].text, "; ", text, "; ", code[index + 1].text);
        if (kHasUsualLlvm) CHECK(!hazards_in(shorter, kernel.shape()).empty());
        ++shortened;
      }
      CHECK(shortened != 0);
    }
  }
}

TEST_CASE("a hazard is found across a loop's back edge, on any number of threads") {
  const Folder folder;
  folder.write("loop.hip", R"(
    extern "C" __global__ void loop(float* out, int trips) {
      float x = threadIdx.x, y = 0;
      asm volatile("s_nop 7\n"
                   "1: v_add_f32 %1, %0, %1 row_shr:1\n"
                   "s_sub_u32 %2, %2, 1\n s_nop 1\n"
                   "v_add_f32 %0, 1.0, %0\n"
                   "s_cbranch_scc0 1b" : "+v"(x), "+v"(y), "+s"(trips) : : "scc");
      out[blockIdx.x * 64 + threadIdx.x] = y;
    })");
  const std::string launch = folder.write("loop.yaml", R"(
code: loop.hip
let: {trips: k}
buffers: {out: {type: f32, shape: [512]}}
grid: [8]
block: [64]
args: [out, trips]
)");
  expect(gfxsim({"check", launch}, "--target gfx906 -k 0"), 0);
  const Outcome one = gfxsim({"check", launch}, "--target gfx906 -k 100 --threads 1");
  expect(one, 1);
  CHECK(one.at("/findings/0/kind") == "\"hazard\"");
  CHECK(one.at("/findings/0/message").find("1 wait state is missing") != std::string::npos);
  CHECK(one.at("/findings/1").empty());
  CHECK(gfxsim({"check", launch}, "--target gfx906 -k 100 --threads 4").at("/findings") ==
        one.at("/findings"));
}

}  // namespace
}  // namespace gfxsim::test
