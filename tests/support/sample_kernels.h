// Small kernels that several suites write into a folder.
#pragma once

#include <string>

#include "tests/support/support.h"

namespace gfxsim::test {

/// A gfx942 kernel `k` with one pointer argument in s[0:1]'s memory, 16 VGPRs and workgroup ids from s2.
inline std::string assembly_kernel(const std::string& body) {
  return ".text\n.globl k\n.p2align 8\n.type k,@function\nk:\n" + body +
         "\ns_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1\n"
         ".amdhsa_next_free_vgpr 16\n.amdhsa_next_free_sgpr 16\n.amdhsa_accum_offset "
         "16\n.end_amdhsa_kernel\n";
}

/// One thread for each element of a row-major f32 product. RESULT may be defined to plant a fault.
inline constexpr const char* kNaiveGemm = R"(
#ifndef RESULT
#define RESULT sum
#endif
extern "C" __global__ void gemm(const float* a, const float* b, float* d, int m, int n, int k, int lda, int ldb, int ldd) {
  const int row = blockIdx.y * 8 + threadIdx.y, col = blockIdx.x * 8 + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = 0;
  for (int i = 0; i < k; ++i) sum += a[(long)row * lda + i] * b[(long)i * ldb + col];
  d[(long)row * ldd + col] = RESULT;
}
)";

inline constexpr const char* kNaiveLaunch = R"yaml(code: gemm.hip
gemm: {a: f32, b: f32, d: f32, compute: f32, order: row, trans: NN}
grid: ["cdiv(n, 8)", "cdiv(m, 8)"]
block: [8, 8]
args: [a, b, d, m, n, k, lda, ldb, ldd]
)yaml";

inline std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
  REQUIRE(text.find(old) != std::string::npos);
  return text.replace(text.find(old), old.size(), fresh);
}

/// Writes the source under `name` and the launch file beside it, and runs them.
inline Outcome run_files(const std::string& name, const std::string& source, const std::string& launch,
                         const std::string& options) {
  const Folder folder;
  folder.write(name, source);
  return gfxsim({"run", folder.write("launch.yaml", launch)}, options);
}

}  // namespace gfxsim::test
