// Kernels as programs write them, with no tuning for a target. native_kernels.cpp has each for the host.
#include <hip/hip_runtime.h>

#define KERNEL extern "C" __global__ __launch_bounds__(256) void

KERNEL naive_gemm(const float* a, const float* b, float* out, int size) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= size || column >= size) return;
  float sum = 0;
  for (int k = 0; k < size; ++k) sum += a[row * size + k] * b[k * size + column];
  out[row * size + column] = sum;
}

KERNEL tiled_gemm(const float* a, const float* b, float* out, int size) {
  constexpr int kTile = 16;
  __shared__ float left[kTile][kTile];
  __shared__ float right[kTile][kTile];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int first = 0; first < size; first += kTile) {
    left[y][x] = a[row * size + first + x];
    right[y][x] = b[(first + y) * size + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  out[row * size + column] = sum;
}

template <class Combine>
__device__ float reduce_wave(float value, Combine combine) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor(value, distance));
  return value;
}

template <class Combine>
__device__ float reduce_workgroup(float value, float neutral, Combine combine) {
  __shared__ float partial[8];
  const unsigned lane = threadIdx.x % warpSize;
  value = reduce_wave(value, combine);
  __syncthreads();
  if (lane == 0) partial[threadIdx.x / warpSize] = value;
  __syncthreads();
  return reduce_wave(lane < blockDim.x / warpSize ? partial[lane] : neutral, combine);
}

__device__ float larger(float a, float b) { return fmaxf(a, b); }
__device__ float plus(float a, float b) { return a + b; }

/// A workgroup for each row.
KERNEL softmax(const float* a, const float* /*b*/, float* out, int size) {
  a += blockIdx.x * size;
  out += blockIdx.x * size;
  float most = -__builtin_inff();
  for (int at = threadIdx.x; at < size; at += blockDim.x) most = fmaxf(most, a[at]);
  most = reduce_workgroup(most, -__builtin_inff(), larger);
  float sum = 0;
  for (int at = threadIdx.x; at < size; at += blockDim.x) {
    out[at] = expf(a[at] - most);
    sum += out[at];
  }
  sum = reduce_workgroup(sum, 0, plus);
  for (int at = threadIdx.x; at < size; at += blockDim.x) out[at] /= sum;
}

/// SwiGLU, with a work-item for each element.
KERNEL activation(const float* a, const float* b, float* out, int size) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < size) out[at] = a[at] / (1 + expf(-a[at])) * b[at];
}

/// A wave for each row. A word has 8 weights. Each 32 share a scale, and the scales follow the vector.
KERNEL gemv_4_bit(const unsigned* a, const float* b, float* out, int size) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize;
  const float* scales = b + size + row * (size / 32);
  float sum = 0;
  for (int word = threadIdx.x % warpSize; word < size / 8; word += warpSize) {
    const unsigned weights = a[row * (size / 8) + word];
    float part = 0;
    for (int index = 0; index < 8; ++index)
      part += static_cast<float>(static_cast<int>(weights >> 4 * index & 15) - 8) * b[word * 8 + index];
    sum += part * scales[word / 4];
  }
  sum = reduce_wave(sum, plus);
  if (threadIdx.x % warpSize == 0) out[row] = sum;
}

/// Rounds of multiplying, rotating and mixing, as in MurmurHash.
KERNEL hash(const unsigned* a, const unsigned* /*b*/, unsigned* out, int size) {
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= size) return;
  unsigned state = at;
  unsigned key = a[at];
  for (int round = 0; round < 16; ++round) {
    key = __builtin_rotateleft32(key * 0xcc9e2d51, 15) * 0x1b873593;
    state = __builtin_rotateleft32(state ^ key, 13) * 5 + 0xe6546b64;
    key ^= state >> 16;
  }
  out[at] = state;
}

/// A work-item for each query, with a running softmax. `b` has the keys, and then the values.
KERNEL attention(const float* a, const float* b, float* out, int size) {
  constexpr int kDepth = 32;
  constexpr int kKeys = 32;
  __shared__ float keys[kKeys * kDepth];
  __shared__ float values[kKeys * kDepth];
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float query[kDepth];
  float sums[kDepth] = {};
  for (int at = 0; at < kDepth; ++at) query[at] = a[row * kDepth + at];
  float most = -1e30F;
  float total = 0;
  for (int first = 0; first < size; first += kKeys) {
    __syncthreads();
    for (int at = threadIdx.x; at < kKeys * kDepth; at += blockDim.x) {
      keys[at] = b[first * kDepth + at];
      values[at] = b[(size + first) * kDepth + at];
    }
    __syncthreads();
    for (int key = 0; key < kKeys; ++key) {
      float score = 0;
      for (int at = 0; at < kDepth; ++at) score += query[at] * keys[key * kDepth + at];
      const float next = fmaxf(most, score);
      const float fading = expf(most - next);
      const float weight = expf(score - next);
      total = total * fading + weight;
      for (int at = 0; at < kDepth; ++at) sums[at] = sums[at] * fading + weight * values[key * kDepth + at];
      most = next;
    }
  }
  for (int at = 0; at < kDepth; ++at) out[row * kDepth + at] = sums[at] / total;
}
