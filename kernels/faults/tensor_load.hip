// The wave that starts a tensor load must wait for it before the barrier that tells the others.
#include "common.h"

/// The descriptor's fields are in section 10.11.4 of the CDNA 5 ISA guide.
__device__ void load_slab(void* to, const float* from, int leading) {
  const auto address = reinterpret_cast<uintptr_t>(from);
  const Vector<int, 4> places = {1, int(lds_offset(to)), int(address), int(address >> 32 | 2U << 30)};
  const Vector<int, 8> shape = {2 << 16, kTile << 16, kTile << 16, kTile << 16, kTile, leading, 0, 0};
#if __clang_major__ >= 23
  __builtin_amdgcn_tensor_load_to_lds(__builtin_bit_cast(Vector<unsigned, 4>, places), shape, {}, {}, {}, 0);
#else
  __builtin_amdgcn_tensor_load_to_lds_d2(places, shape, 0);
#endif
}

extern "C" __global__ void gemm(const float* a, const float* b, float* d, int n, int k) {
  __shared__ float slab[kTile][kTile];
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    if (__builtin_amdgcn_readfirstlane(thread()) == 0) {
      load_slab(slab, &a[blockIdx.y * kTile * k + first], k);
#if MENDED
      __builtin_amdgcn_s_wait_tensorcnt(0);
#endif
    }
    __syncthreads();
    sum += slab_product(slab, b, n, first);
    __syncthreads();
  }
  d[row() * n + column()] = sum;
}
