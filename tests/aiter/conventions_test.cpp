// What the conventions accept and refuse, tried on empty kernels that have AITER's names.
#include "tests/aiter/small_kernel.h"
#include "tests/support/support.h"

namespace gfxsim::test {
namespace {

struct Refused {
  const char* options;
  const char* reason;
};

Outcome run_empty(const std::string& target, const std::string& name, const std::string& options) {
  const Folder folder;
  const std::string source = small_kernel(target, fmt::format("_ZN5aiter{}{}E", name.size(), name), "");
  return gfxsim({"run", folder.write("kernel.s", source), "--target", target}, options);
}

void expect_refusals(const std::string& target, const std::string& name, std::initializer_list<Refused> all) {
  for (const Refused& refused : all) {
    INFO(name << " " << std::string(refused.options));
    expect(run_empty(target, name, refused.options), 2, {refused.reason});
  }
}

TEST_CASE("each family refuses what it cannot do, and says why") {
  expect_refusals("gfx942", "bf16gemm_fp32bf16_tn_32x64_pf3_splitk",
                  {{"--set split_k=2", "_clean"},
                   {"-k 96", "64 of k"},
                   {"-n 32", "no edge"},
                   {"--set bias=2", "switch"}});
  expect_refusals("gfx942", "bf16gemm_fp32bf16_tn_32x64_splitk_clean",
                  {{"--set split_k=5", "16 slices"},
                   {"--set split_k=0", "16 slices"},
                   {"--set split_k=2 -m 2048 -n 2048", "semaphores"}});
  expect_refusals("gfx950", "bf16gemm_bf16_tn_256x256",
                  {{"--set bias=1", "no bias"}, {"--out-type f16", "--out-type f16"}});
  expect_refusals("gfx942", "I8gemm_bf16_perTokenI8_BpreShuffle_112x256",
                  {{"--set split_k=2", "does not split"}});
  expect_refusals("gfx942", "I8gemm_bf16_perTokenI8_BpreShuffle_16x128",
                  {{"--set split_k=3 -k 512", "empty"}, {"--set split_k=0", "empty"}});
  expect_refusals("gfx942", "fp8gemm_bf16_blockscale_BpreShuffle_32x128",
                  {{"-n 192", "128 by 128"}, {"--type fp8", "--type fp8"}});
  expect_refusals("gfx950", "fp8gemm_bf16_blockscale_BpreShuffle_32x128",
                  {{"--type fp8_fnuz", "--type fp8_fnuz"}});
  expect_refusals(
      "gfx950", "f4gemm_bf16_per1x32Fp4_BpreShuffle_32x128",
      {{"--set split_k=2", "only the shuffled"}, {"-n 144", "columns"}, {"--set bias=1", "no bias"}});
  expect_refusals("gfx950", "f4gemm_bf16_per1x32Fp4_BpreShuffle_256x256",
                  {{"--set split_k=3", "logarithm"}, {"-n 288", "columns"}});
  expect_refusals("gfx950", "f4gemm_bf16_per1x32Fp4_noBpreShuffle_256x256", {{"-m 32", "rows"}});
  expect_refusals("gfx1250", "f4gemm_fp8_nvfp4_ABpreShuffle_256x256_4x4_ps",
                  {{"-n 1024", "1024 by 1024"}, {"-m 1024 -n 1024 --set split_k=2", "do not split"}});
  expect_refusals(
      "gfx1250", "f8gemm_bf16_mxfp8fp4_ABpreShuffle_64x512_4x1_ps",
      {{"-n 1024", "whole clusters"}, {"-m 3 -n 2048", "pairs"}, {"-n 2048 --set bias=1", "no bias"}});
}

TEST_CASE("a kernel that does nothing fails, also where split-K starts from zeros") {
  for (const char* options : {"", "--set split_k=2 --set bias=1", "--workgroups last"})
    expect(run_empty("gfx942", "I8gemm_bf16_perTokenI8_BpreShuffle_16x128", options), 1, {"of d are wrong"});
}

}  // namespace
}  // namespace gfxsim::test
