// What a dispatch gives its waves: LDS, first registers, barriers, and the last bytes of an allocation.
#include <fmt/format.h>

#include "isa_models/target.h"
#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

/// Runs code that leaves a value in s20, and requires it of the last wave of the last workgroup.
void expect_s20(const std::string& target, const std::string& directives, const std::string& code, u32 value,
                u32 waves = 1) {
  const isa::Target& model = *isa::find_target(target);
  const bool has_accumulators = model.has(isa::Feature::unified_accumulators);
  const bool has_both_sizes = model.has(isa::Feature::wave32) && model.has(isa::Feature::wave64);
  const std::string source = fmt::format(
      ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\ns_load_dwordx2 s[16:17], s[0:1], 0\n{}\n"
      "v_mov_b32 v1, s20\nv_mov_b32 v2, 0\nglobal_store_dword v2, v1, s[16:17]\ns_endpgm\n.rodata\n.p2align "
      "6\n"
      ".amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n.amdhsa_next_free_vgpr 16\n"
      ".amdhsa_next_free_sgpr 24\n{}\n{}\n.end_amdhsa_kernel\n",
      code, directives,
      has_accumulators ? ".amdhsa_accum_offset 16"
      : has_both_sizes ? ".amdhsa_wavefront_size32 1"
                       : "");
  INFO(target << ": " << code);
  expect(run_files("k.s", source,
                   fmt::format("code: k.s\ngrid: [3]\nblock: [{}]\nargs: [out]\n"
                               "buffers: {{out: {{type: u32, shape: [1], expect: {}}}}}\n",
                               waves * model.default_lanes(), value),
                   "--threads 1 --target " + target),
         0);
}

/// Five elements of which `n` are incremented.
constexpr const char* kIncrement = R"(
extern "C" __global__ void increment(T* x, int n) {
  if (threadIdx.x < n) __hip_atomic_fetch_add(x + threadIdx.x, T(1), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
typedef _Float16 Halves __attribute__((ext_vector_type(2)));
extern "C" __global__ void in_pairs(T* x, int n) {
  const int first = threadIdx.x * 2;
  const Halves ones = {1, _Float16(first + 1 < n)};
  if (first < n) __builtin_amdgcn_global_atomic_fadd_v2f16((__attribute__((address_space(1))) Halves*)x + threadIdx.x, ones);
}
extern "C" __global__ void peek(T* x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] = T(((volatile unsigned*)x)[threadIdx.x / 2] != 7);
}
)";

}  // namespace

TEST_CASE("the LDS is allocated in each target's granules") {
  const auto granules = std::to_array<std::pair<const char*, u32>>({{"gfx942", 512},
                                                                    {"gfx950", 1280},
                                                                    {"gfx1030", 1024},
                                                                    {"gfx1100", 1024},
                                                                    {"gfx1201", 1024},
                                                                    {"gfx1250", 2048}});
  for (const auto& [target, granule] : granules) {
    // The last word of the granule keeps its 7, and the next reads zero.
    expect_s20(
        target, ".amdhsa_group_segment_fixed_size 4",
        fmt::format(
            "v_mov_b32 v1, {}\nv_mov_b32 v2, 7\nds_write2_b32 v1, v2, v2 offset1:1\n"
            "ds_read2_b32 v[2:3], v1 offset1:1\nv_lshl_or_b32 v2, v3, 8, v2\nv_readfirstlane_b32 s20, v2",
            granule - 4),
        7);
  }
}

TEST_CASE("a wave starts with the workgroup's information and ids") {
  const std::string info = ".amdhsa_system_sgpr_workgroup_info 1";
  expect_s20("gfx90a", info, "s_mov_b32 s20, s3", 2, 2);
  expect_s20("gfx942", info, "s_mov_b32 s20, s3", 1 << 20 | 2, 2);
  expect_s20("gfx1201", info, "s_mov_b32 s20, s2", 2, 2);
  expect_s20("gfx950", "", "s_lshl4_add_u32 s20, ttmp8, ttmp11", 0x21, 2);
}

TEST_CASE("a barrier that a workgroup does not have leaves SCC alone") {
  const auto is_first = [](const std::string& barrier) {
    return "s_cmp_eq_u32 0, 1\ns_barrier_signal_isfirst " + barrier + "\ns_cselect_b32 s20, 1, 0";
  };
  expect_s20("gfx1201", "", is_first("-1"), 0);
  const std::string four = ".amdhsa_named_barrier_count 1";
  expect_s20("gfx1250", four, "s_mov_b32 m0, 0x10004\n" + is_first("m0"), 1, 2);
  expect_s20("gfx1250", four, "s_mov_b32 m0, 0x10005\n" + is_first("m0"), 0, 2);
  expect_s20("gfx1250", four, "s_get_barrier_state s20, 1", 1 << 24 | 1, 2);
}

TEST_CASE("an atomic may update a last element through the word that holds it") {
  const Folder folder;
  folder.write("k.hip", kIncrement);
  const auto check = [&](const std::string& kernel, const std::string& type, const std::string& c_type,
                         u32 count) {
    const std::string launch = fmt::format(
        "code: k.hip\nkernel: {}\nparams: {{T: {}}}\ngrid: [1]\nblock: [64]\nargs: [x, {}]\n"
        "buffers: {{x: {{type: {}, shape: [5], fill: zero, expect: 1}}}}\n",
        kernel, c_type, count, type);
    return gfxsim({"check", folder.write("k.yaml", launch)}, "--target gfx942");
  };
  for (const auto& [kernel, type, c_type] :
       std::to_array<std::array<const char*, 3>>({{"increment", "f16", "_Float16"},
                                                  {"increment", "i8", "char"},
                                                  {"in_pairs", "f16", "_Float16"}})) {
    expect(check(kernel, type, c_type, 5), 0);
    expect(check(kernel, type, c_type, 6), 1, {"updates 4 bytes", "of x, which has"});
  }
  CHECK(check("peek", "f16", "_Float16", 5).output.find("load-past-end") != std::string::npos);
}

}  // namespace gfxsim::test
