// Which instruction a bundled kernel really uses, and what it says where it does not apply.
#include <fmt/format.h>

#include <array>

#include "tests/support/support.h"

namespace gfxsim::test {

TEST_CASE("inspect finds the instruction that each type is meant to use") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--target gfx906 --type f16", "v_dot2_f32_f16"},
      {"--target gfx908 --type bf16", "v_mfma_f32_16x16x8bf16"},
      {"--target gfx90a --type f64", "v_mfma_f64_16x16x4f64"},
      {"--target gfx90a --type c64", "v_mfma_f64_16x16x4f64"},
      {"--target gfx942 --type f16", "v_mfma_f32_16x16x16_f16"},
      {"--target gfx942 --type xf32", "v_mfma_f32_16x16x8_xf32"},
      {"--target gfx942 --type c32", "v_mfma_f32_16x16x4_f32"},
      {"--target gfx942 sparse", "v_smfmac_f32_16x16x32_f16"},
      {"--target gfx942 split_k", "v_mfma_f32_16x16x16_f16"},
      {"--target gfx942 double_buffered", "v_mfma_f32_32x32x2_f32"},
      {"--target gfx950 --type i8", "v_mfma_i32_16x16x64_i8"},
      {"--target gfx950 --type mxfp4", "v_mfma_scale_f32_16x16x128_f8f6f4"},
      {"--target gfx1030 --type i8", "v_dot4c_i32_i8"},
      {"--target gfx1100 --type f16", "v_wmma_f32_16x16x16_f16"},
      {"--target gfx1201 --type fp8", "v_wmma_f32_16x16x16_fp8_fp8"},
      {"--target gfx1201 sparse", "v_swmmac_f32_16x16x32_f16"},
      {"--target gfx1250 --type f16", "v_wmma_f32_16x16x32_f16"},
      {"--target gfx1250 --type nvfp4", "v_wmma_scale16_f32_16x16x128_f8f6f4"},
      {"--target gfx1250 --type c32", "v_wmma_f32_16x16x4_f32"},
      {"--target gfx1250 --type c32 --set TDM=1", "tensor_load_to_lds"},
      {"--target gfx1250 --type c64", "v_fma_f64"},
  };
  for (const auto& [words, mnemonic] : cases) {
    const Outcome outcome = gfxsim({"inspect"}, words);
    const std::string found = outcome.at("/kernels/0/mnemonics");
    INFO(fmt::format("{} should use {}, and has {}", words, mnemonic, found));
    expect(outcome, 0);
    CHECK(found.find('"' + mnemonic) != std::string::npos);
    CHECK(outcome.at("/kernels/0/unsupported") == "[]");
    CHECK(outcome.at("/kernels/0/scratch_bytes") == "0");
  }
}

TEST_CASE("a kernel is skipped where the target lacks what it needs") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"wmma", "gfx906", "wmma"},
      {"wmma", "gfx1030", "wmma"},
      {"wmma --set WAVE=64", "gfx1250", "wave64"},
      {"mfma", "gfx1100", "mfma"},
      {"double_buffered", "gfx906", "mfma"},
      {"sparse", "gfx90a", "sparse"},
      {"--type xf32", "gfx950", "xf32"},
      {"--type fp8", "gfx942", "fp8_ocp"},
      {"--type bf8_fnuz", "gfx950", "fp8_fnuz"},
      {"--type mxfp4", "gfx1201", "mx"},
      {"--type nvfp4", "gfx950", "nvfp4"},
      {"--type c32 --set TDM=1", "gfx942", "tdm"},
  };
  for (const auto& [words, target, feature] : cases) {
    INFO(fmt::format("{} on {}", words, target));
    expect(gfxsim({"run", "--target", target}, words), 77,
           {fmt::format("needs {}, which {} lacks", feature, target)});
  }
}

TEST_CASE("tensor loads of c64 are refused with the reason") {
  expect(gfxsim({"run"}, "--target gfx1250 --type c64 --set TDM=1"), 2, {"16-byte element", "data size"});
}

TEST_CASE("a kernel whose body compiled away fails") {
  const Folder folder;
  folder.write("guarded.hip", R"(
    extern "C" __global__ void guarded(const float* a, const float* b, float* d) {
    #ifdef __GFX11__
      *d = *a * *b;
    #endif
    })");
  const std::string launch = folder.write(
      "guarded.yaml", "{code: guarded.hip, gemm: {a: f32, d: f32}, grid: [1], block: [1], args: [a, b, d]}");
  expect(gfxsim({"run", launch}, "-m 1 -n 1 -k 1 --target gfx1100"), 0);
  expect(gfxsim({"run", launch}, "-m 1 -n 1 -k 1 --target gfx1030"), 1);
}

}  // namespace gfxsim::test
