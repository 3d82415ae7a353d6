// A user's kernel, its launch file, and sweeps of it.
#pragma once

#include <fmt/format.h>

#include "tests/support/sample_kernels.h"
#include "tests/sweep/sweeps.h"

namespace gfxsim::test {

/// MODE plants a fault: a wrong result, a compile error, a stray store or a hang. PAUSE only wastes time.
constexpr const char* kSource = R"(
extern "C" __global__ void gemm(const float* a, const float* b, float* d, int m, int n, int k, int lda, int ldb, int ldd) {
  static_assert(MODE != 2, "planted <b>&");
  const int row = blockIdx.y * 8 + threadIdx.y, col = blockIdx.x * 8 + threadIdx.x;
  if (row >= m || col >= n) return;
  float sum = MODE == 1;
  for (int i = 0; i < k; ++i) sum += a[(long)row * lda + i] * b[(long)i * ldb + col];
  for (int i = 0; i < PAUSE || MODE == 4; ++i) asm volatile("v_nop");
  d[(long)row * ldd + col + (MODE == 3 ? 1L << 33 : 0)] = sum;
}
)";

class Project {
 public:
  Project() { edit(0, 0); }

  /// Sets the defaults, as a change to the kernel would.
  void edit(int mode, int pause) const {
    folder.write("gemm.hip", kSource);
    folder.write("gemm.yaml",
                 fmt::format("{}needs: [mfma]\nparams: {{MODE: {}, PAUSE: {}}}\nrequire: [k % 4 == 0]\n"
                             "tile: {{row: y * 8, col: x * 8, rows: 8, cols: 8}}\n",
                             kNaiveLaunch, mode, pause));
  }

  Outcome sweep(const std::string& more, const std::string& options = "") const {
    return gfxsim({"sweep", folder.write("sweep.yaml", "kernels: [gemm.yaml]\ntargets: [gfx942]\n" + more)},
                  options);
  }

  Folder folder;
};

constexpr const char* kOneProblem = "problems: [[9, 10, 8]]\n";
constexpr const char* kSixProblems = "problems: [{m: [8, 9], n: 8, k: [4, 6, 8]}]\n";

}  // namespace gfxsim::test
