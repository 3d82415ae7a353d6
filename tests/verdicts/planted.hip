// A GEMM with one work-item for each element of d, and a fault that an argument chooses.
#include <hip/hip_runtime.h>

using f16 = _Float16;
using bf16 = __bf16;
using f32 = float;
using f64 = double;
using i8 = signed char;
using i32 = int;
using Input = GFXSIM_A;
using Output = GFXSIM_D;
using Sum = GFXSIM_COMPUTE;

enum Fault {
  kNone,
  kNarrowSum,
  kNarrowPartials,
  kNarrowInputs,
  kWholeInputs,
  kDroppedProduct,
  kTruncation,
  kZeros,
  kSaturation,
  kNoScalars,
  kWrongLda,
  kWrongLdb,
  kNoEdge,
  kNoTail,
  kReadsOutput,
};

__device__ f64 narrow(f64 value) { return static_cast<f32>(value); }
__device__ f32 narrow(f32 value) { return static_cast<f32>(static_cast<f16>(value)); }
__device__ f16 narrow(f16 value) {
  return static_cast<f16>(static_cast<f32>(static_cast<bf16>(static_cast<f32>(value))));
}
__device__ bf16 narrow(bf16 value) {
  return __builtin_bit_cast(bf16,
                            static_cast<unsigned short>(__builtin_bit_cast(unsigned short, value) & 0xfff0));
}
__device__ i32 narrow(i32 value) { return static_cast<short>(value); }
__device__ i8 narrow(i8 value) { return static_cast<i8>(value & ~1); }

__device__ Sum truncated(Sum value) {
  constexpr unsigned kKept = __is_same(Output, bf16) ? ~0U << 16 : ~0U << 13;
  return static_cast<Sum>(
      __builtin_bit_cast(f32, __builtin_bit_cast(unsigned, static_cast<f32>(value)) & kKept));
}

__global__ void gemm(const Input* a, const Input* b, const Output* c, Output* d, int m, int n, int k, int lda,
                     int ldb, int ldd, Sum alpha, Sum beta, int fault) {
  const int column = blockIdx.x * 64 + threadIdx.x;
  const int row = blockIdx.y;
  if (column >= n && fault != kNoEdge) return;
  if (fault == kWrongLda) lda = ldb;
  if (fault == kWrongLdb) ldb = m;
  if (fault == kNoTail) k -= k % 16;
  Sum sum = 0;
  for (int first = 0, slice = k / 4 + 1; first < k; first += slice) {
    Sum partial = 0;
    for (int l = first; l < first + slice && l < k; ++l) {
      Input x = a[row * lda + l];
      Input y = b[l * ldb + column];
      if (fault == kNarrowInputs) x = narrow(x);
      if (fault == kWholeInputs) y = static_cast<Input>(static_cast<int>(y));
      if (fault == kDroppedProduct && l == k / 3 && row == 1 && column == 5) continue;
      partial += static_cast<Sum>(x) * static_cast<Sum>(y);
      if (fault == kNarrowSum) partial = narrow(partial);
    }
    sum += fault == kNarrowPartials ? narrow(partial) : partial;
  }
  if (fault != kNoScalars)
    sum = alpha * sum + (beta == 0 ? Sum{} : beta * static_cast<Sum>(c[row * ldd + column]));
  if (fault == kReadsOutput) sum += beta * static_cast<Sum>(d[row * ldd + column]);
  if (fault == kTruncation) sum = truncated(sum);
  if (fault == kSaturation) sum = sum > 127 ? 127 : sum < -128 ? -128 : sum;
  d[row * ldd + column] = static_cast<Output>(fault == kZeros ? Sum{} : sum);
}
