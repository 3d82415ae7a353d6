// Composable Kernel's multi-D GEMM in i8, with a scale for each row and each column, as quantised models use
// it.
#include "harness.h"
// The library's headers need those of the harness first.
#include <ck/tensor_operation/gpu/device/impl/device_gemm_multiple_d_xdl_cshuffle_v3.hpp>

using ck::half_t;

struct Scale {
  __host__ __device__ void operator()(half_t& result, int sum, float of_column, float of_row) const {
    result = static_cast<half_t>(static_cast<float>(sum) * of_row * of_column);
  }
};

// clang-format off
using Gemm = ck::tensor_operation::device::DeviceGemmMultiD_Xdl_CShuffle_V3<
    Row, Column, ck::Tuple<Row, Column>, Row, int8_t, int8_t, ck::Tuple<float, float>, half_t, int, int,
    PassThrough, PassThrough, Scale, GemmSpecialization::MNKPadding,
    256, 128, 128, 128, 16, 16,                                               // work-items, tile, packs of k
    32, 32, 2, 2,                                                             // the MFMA, and how many for a wave
    Sequence<8, 32, 1>, Sequence<1, 0, 2>, Sequence<1, 0, 2>, 2, 16, 16, false,  // the copy of A
    Sequence<8, 32, 1>, Sequence<1, 0, 2>, Sequence<1, 0, 2>, 2, 16, 16, false,  // of B
    1, 1, Sequence<1, 32, 1, 8>, Sequence<8, 8, 1>,                           // of the result and the scales
    ck::BlockGemmPipelineScheduler::Intrawave, ck::BlockGemmPipelineVersion::v3, int8_t>;
// clang-format on

bool passes(const Problem& problem) {
  const auto [m, n, k, splits] = problem;
  const auto a = random_values<int8_t>(m * k);
  const auto b = random_values<int8_t>(n * k);
  const auto row_scales = random_values<float>(m);
  const auto column_scales = random_values<float>(n);
  const DeviceArray device_a(a), device_b(b);
  const DeviceArray of_rows(row_scales), of_columns(column_scales);
  const DeviceArray e(random_values<half_t>(m * n));
  // A stride of 0 repeats a vector along the other axis.
  launch<Gemm>(Gemm::MakeArgument(device_a.data(), device_b.data(), {of_columns.data(), of_rows.data()},
                                  e.data(), m, n, k, k, k, {0, 0}, n, splits, {}, {}, {}));
  return agrees(problem, a, b, e.read(), [&](int sum, int row, int column) {
    return static_cast<float>(sum) * row_scales[row] * column_scales[column];
  });
}

int main() {
  bool passed = true;
  for (const Problem& problem : {Problem{256, 256, 512, 1}, {131, 200, 656, 1}, {1, 136, 1024, 1}})
    passed &= passes(problem);
  return passed ? 0 : 1;
}
