#include <fmt/format.h>

#include "tests/support/sample_kernels.h"

namespace gfxsim::test {
namespace {

std::string triton(const std::string& name) { return (source_folder() / "tests/triton" / name).string(); }

TEST_CASE("patterns are expected and forbidden") {
  const std::string clean = triton("gfx942-f16-ragged.hsaco");
  expect(gfxsim({"inspect", clean}, "--expect v_mfma_* --expect v_wmma*|V_MFMA* --forbid scratch_*"), 0,
         {"all 3 gates hold"});
  expect(gfxsim({"inspect", clean}, "--expect v_mfma_f64*"), 1,
         {"no instruction matches; it has v_mfma_f32_"});
  expect(gfxsim({"inspect", clean}, "--expect v_mfma"), 1);
  const Outcome spills = gfxsim({"inspect", triton("gfx942-f16-spills.hsaco")},
                                "--expect v_mfma* --forbid scratch_* --max-spills 0 --max-scratch 0");
  expect(spills, 1, {"--forbid 'scratch_*'", "scratch_store", "--max-spills 0", "--max-scratch 0"});
  CHECK(spills.at("/gates/0/passed") == "true");
  CHECK(spills.at("/gates/1/passed") == "false");
}

TEST_CASE("a pattern sees encodings, operands and both halves of a dual instruction") {
  const Folder folder;
  const std::string source = folder.write(
      "k.s",
      replaced(assembly_kernel("v_add_f32 v0, 1.0, v1\nv_dual_mov_b32 v0, v1 :: v_dual_mul_f32 v1, v2, v3"),
               ".amdhsa_accum_offset 16", ".amdhsa_wavefront_size32 1"));
  for (const char* pattern : {"v_add_f32", "v_add_f32_e32", "v_add_f32 *1.0*", "v_dual_mul_f32"})
    expect(gfxsim({"inspect", source, "--forbid", pattern}, "--target gfx1100"), 1,
           {"1 instruction", "k.s:"});
  expect(gfxsim({"inspect", source, "--forbid", "v_add_f32 *2.0*"}, "--target gfx1100"), 0);
}

TEST_CASE("a file's kernels are numbered, and each is counted by itself on any number of threads") {
  const Folder folder;
  std::string kernels;
  for (int number = 0; number < 6; ++number) {
    kernels += fmt::format(R"(extern "C" __global__ void k{0}() {{
  asm volatile(".rept {0}\nv_nop\nv_mov_b32 v0, 0x1234567{0}\n.endr\ns_nop 0" ::: "v0");
}}
)",
                           number);
  }
  const std::string source = folder.write("k.hip", kernels);
  const Outcome all = gfxsim({"inspect", source}, "--target gfx942 --threads 1");
  const Outcome list = gfxsim({"inspect", source}, "--target gfx942 --list");
  for (int number = 0; number < 6; ++number) {
    const std::string kernel = fmt::format("/kernels/{}/", number);
    CHECK(all.number(kernel + "number") == number);
    CHECK(all.number(kernel + "instructions") == 2 * number + 2);
    CHECK(all.number(kernel + "mnemonics/s_nop") == 1);
    CHECK(list.number(kernel + "number") == number);
    CHECK(list.at(kernel + "name") == fmt::format("\"k{}\"", number));
  }
  CHECK(list.at("/kernels/0/instructions").empty());
  CHECK(gfxsim({"inspect", source}, "--target gfx942 --threads 3").at("/kernels") == all.at("/kernels"));
  CHECK(gfxsim({"inspect", source}, "--target gfx942 --kernel k4").at("/kernels/0") == all.at("/kernels/4"));
  expect(gfxsim({"inspect", source}, "--target gfx942 --list --max-vgprs 1"), 2, {"--list"});
}

TEST_CASE("limits hold at the kernel's own figures, and fail just past them") {
  const std::string launch = triton("gfx942-f16-ragged.yaml");
  const Outcome facts = gfxsim({"inspect", launch});
  CHECK(facts.number("/kernels/0/total_lds_bytes") == 2048);
  for (const auto& [option, key, step] : {std::tuple("--max-vgprs", "vgprs", -1),
                                          {"--max-sgprs", "sgprs", -1},
                                          {"--max-lds", "total_lds_bytes", -1},
                                          {"--min-occupancy", "occupancy/waves_per_simd", 1}}) {
    const double own = facts.number(std::string("/kernels/0/") + key);
    expect(gfxsim({"inspect", launch, option, std::to_string(own)}), 0);
    expect(gfxsim({"inspect", launch, option, std::to_string(own + step)}), 1, {option});
  }
}

TEST_CASE("a bare code object takes its launch from the command line") {
  // Two workgroups of one wave share the 64 KiB and the four SIMDs.
  expect(gfxsim({"inspect", triton("gfx942-f16-ragged.hsaco")}, "--lds 32768 --block 64 --min-occupancy 1"),
         1, {"it has 0.5 waves for each SIMD, limited by lds"});
}

TEST_CASE("every kernel of a file is held to the gates, unless one is chosen") {
  const Folder folder;
  const std::string source = folder.write("k.hip", R"(
extern "C" __global__ void adds(float* x) { x[0] += x[1]; }
extern "C" __global__ void multiplies(float* x) { x[0] *= x[1]; })");
  expect(gfxsim({"inspect", source}, "--target gfx942 --expect v_mul_f32"), 1, {"adds: "});
  expect(gfxsim({"inspect", source}, "--target gfx942 --expect v_mul_f32 --kernel multiplies"), 0);
}

TEST_CASE("a gate that could never bite is an error") {
  const std::string code = triton("gfx942-f16-ragged.hsaco");
  for (const char* pattern : {"scratch_*,flat_*", "scratch_.*", "a||b"})
    expect(gfxsim({"inspect", code, "--forbid", pattern}), 2, {"a pattern is a mnemonic"});
  for (const char* limit : {"--max-vgprs=nan", "--min-occupancy=-1", "--max-lds=64K"})
    expect(gfxsim({"inspect", code, limit}), 2);
}

}  // namespace
}  // namespace gfxsim::test
