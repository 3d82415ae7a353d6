// What the examples share. Unless one says otherwise, it multiplies packed row-major f32 matrices, and a
// workgroup of 16 x 16 threads computes a tile of that size.
#pragma once

#include <hip/hip_runtime.h>

template <class T, int Count>
using Vector = T __attribute__((ext_vector_type(Count)));

constexpr int kTile = 16;

__device__ inline int row() { return blockIdx.y * kTile + threadIdx.y; }
__device__ inline int column() { return blockIdx.x * kTile + threadIdx.x; }
__device__ inline int thread() { return threadIdx.y * kTile + threadIdx.x; }

/// This thread's element of the product, summed over part of k.
__device__ inline float product(const float* a, const float* b, int n, int k, int first, int end) {
  float sum = 0;
  for (int i = first; i < end; ++i) sum += a[row() * k + i] * b[i * n + column()];
  return sum;
}

/// The same over one slab, with A's part of it in LDS.
__device__ inline float slab_product(const float (*slab)[kTile], const float* b, int n, int first) {
  float sum = 0;
  for (int i = 0; i < kTile; ++i) sum += slab[threadIdx.y][i] * b[(first + i) * n + column()];
  return sum;
}

/// A flat address of LDS has the offset in its low half.
__device__ inline unsigned lds_offset(const void* shared) { return reinterpret_cast<uintptr_t>(shared); }

/// A raw buffer descriptor for CDNA 1 to 4.
__device__ inline __amdgpu_buffer_rsrc_t describe_buffer(const void* base, unsigned bytes) {
  return __builtin_amdgcn_make_buffer_rsrc(const_cast<void*>(base), 0, bytes, 0x20000);
}
