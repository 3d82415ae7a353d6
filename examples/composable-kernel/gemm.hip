// Composable Kernel's universal GEMM in f16, with padding for ragged sizes.
#include "harness.h"
// The library's headers need those of the harness first.
#include <ck/tensor_operation/gpu/device/impl/device_gemm_xdl_cshuffle_v3.hpp>

using ck::half_t;

// clang-format off
using Gemm = ck::tensor_operation::device::DeviceGemm_Xdl_CShuffleV3<
    Row, Column, Row, half_t, half_t, half_t, float, half_t,
    PassThrough, PassThrough, PassThrough, GemmSpecialization::MNKPadding,
    256, 128, 128, 64, 8, 8,                                                // work-items, tile, packs of k
    32, 32, 2, 2,                                                           // the MFMA, and how many for a wave
    Sequence<8, 32, 1>, Sequence<1, 0, 2>, Sequence<1, 0, 2>, 2, 8, 8, false,  // the copy of A
    Sequence<8, 32, 1>, Sequence<1, 0, 2>, Sequence<1, 0, 2>, 2, 8, 8, false,  // of B
    1, 1, Sequence<1, 32, 1, 8>, 8,                                         // of C
    ck::BlockGemmPipelineScheduler::Intrawave, ck::BlockGemmPipelineVersion::v3>;
// clang-format on

bool passes(const Problem& problem) {
  const auto [m, n, k, splits] = problem;
  const auto a = random_values<half_t>(m * k);
  const auto b = random_values<half_t>(n * k);
  const DeviceArray device_a(a), device_b(b), c(random_values<half_t>(m * n));
  launch<Gemm>(
      Gemm::MakeArgument(device_a.data(), device_b.data(), c.data(), m, n, k, k, k, n, splits, {}, {}, {}));
  return agrees(problem, a, b, c.read(), [](int sum, int, int) { return sum; });
}

int main() {
  bool passed = true;
  for (const Problem& problem : {Problem{256, 256, 512, 1}, {131, 200, 328, 1}, {130, 136, 1024, 2}})
    passed &= passes(problem);
  return passed ? 0 : 1;
}
