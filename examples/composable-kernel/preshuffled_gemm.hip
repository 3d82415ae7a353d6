// Composable Kernel's GEMM in f16 whose B the host has shuffled, so that it goes straight to registers.
#include "harness.h"
// The library's headers need those of the harness first.
#include <ck/tensor_operation/gpu/device/impl/device_gemm_xdl_cshuffle_v3_b_preshuffle.hpp>

using ck::half_t;

constexpr int kMfmaColumns = 32;
constexpr int kPack = 8;

// clang-format off
using Gemm = ck::tensor_operation::device::DeviceGemm_Xdl_CShuffleV3_BPreshuffle<
    Row, Column, Row, half_t, half_t, half_t, float, half_t,
    PassThrough, PassThrough, PassThrough, GemmSpecialization::Default,
    256, 128, 128, 64, kPack, kPack,                                        // work-items, tile, packs of k
    32, kMfmaColumns, 4, 1,                                                 // the MFMA, and how many for a wave
    Sequence<8, 32, 1>, Sequence<1, 0, 2>, Sequence<1, 0, 2>, 2, 8, 8, false,  // the copy of A
    Sequence<8, 32, 1>, Sequence<1, 0, 2>, Sequence<1, 0, 2>, 2, 8, 8, false,  // of B
    1, 1, Sequence<1, 32, 1, 8>, 8,                                         // of C
    ck::BlockGemmPipelineScheduler::Intrawave, ck::BlockGemmPipelineVersion::v1>;
// clang-format on

/// Orders B by groups of columns, then packs of k, then the columns of the group: as a wave's lanes load it.
std::vector<half_t> shuffled(const std::vector<half_t>& b, int n, int k) {
  std::vector<half_t> result(b.size());
  for (int column = 0; column < n; ++column) {
    for (int i = 0; i < k; ++i) {
      const int packs = column / kMfmaColumns * (k / kPack) + i / kPack;
      result[(packs * kMfmaColumns + column % kMfmaColumns) * kPack + i % kPack] = b[column * k + i];
    }
  }
  return result;
}

bool passes(const Problem& problem) {
  const auto [m, n, k, splits] = problem;
  const auto a = random_values<half_t>(m * k);
  const auto b = random_values<half_t>(n * k);
  const DeviceArray device_a(a), device_b(shuffled(b, n, k)), c(random_values<half_t>(m * n));
  launch<Gemm>(
      Gemm::MakeArgument(device_a.data(), device_b.data(), c.data(), m, n, k, k, k, n, splits, {}, {}, {}));
  return agrees(problem, a, b, c.read(), [](int sum, int, int) { return sum; });
}

int main() {
  bool passed = true;
  for (const Problem& problem : {Problem{256, 256, 512, 1}, {131, 128, 320, 1}, {128, 256, 1024, 2}})
    passed &= passes(problem);
  return passed ? 0 : 1;
}
