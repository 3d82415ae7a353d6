// One wave for each 16 x 16 tile of a row-major f32 product.
using Sums = float __attribute__((ext_vector_type(4)));

extern "C" __global__ void tile(const float* a, const float* b, float* d, int n, int k) {
  const int top = blockIdx.y * 16;
  const int column = blockIdx.x * 16 + threadIdx.x % 16;
  const int quarter = threadIdx.x / 16;
  Sums sums = {};
  for (int depth = quarter; depth < k; depth += 4) {
    const float left = a[(top + threadIdx.x % 16) * k + depth];
    sums = __builtin_amdgcn_mfma_f32_16x16x4f32(left, b[depth * n + column], sums, 0, 0, 0);
  }
  for (int row = 0; row < 4; ++row) d[(top + quarter * 4 + row) * n + column] = sums[row];
}
