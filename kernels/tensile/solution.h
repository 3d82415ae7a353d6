// What the parts of the template share: the types, the tile, and which part of it falls to a thread.
#pragma once

#include "../gemm/target.h"
#include "../gemm/types.h"

namespace gemm {

using Input = GFXSIM_A;
using Result = GFXSIM_D;
using Scalar = GFXSIM_COMPUTE;

enum class Edge { none, branch, shift_pointer };
constexpr auto kEdge = static_cast<Edge>(EdgeType);

/// A unit is what owns a thread tile: a thread, or with a matrix instruction a wave. The units of a subgroup
/// cover the macro tile, and LocalSplitU subgroups share out k.
constexpr int kUnitThreads = MatrixInstM == 0 ? 1 : warpSize;
constexpr int kSubgroupThreads = SubGroup0 * SubGroup1 * kUnitThreads;
constexpr int kThreads = kSubgroupThreads * LocalSplitU;
constexpr int kMacroTile0 = SubGroup0 * ThreadTile0 * (MatrixInstM == 0 ? 1 : MatrixInstM * MatrixInstBM);
constexpr int kMacroTile1 =
    SubGroup1 * ThreadTile1 * (MatrixInstM == 0 ? 1 : MatrixInstM * MatrixInstB / MatrixInstBM);

__device__ inline int subgroup() { return LocalSplitU == 1 ? 0 : threadIdx.x / kSubgroupThreads; }
__device__ inline int unit() { return threadIdx.x % kSubgroupThreads / kUnitThreads; }

/// Column-major. Leading dimensions and batch strides count elements.
struct Operands {
  const Input* a;
  const Input* b;
  const Result* c;
  Result* d;
  Scalar* workspace;
  i64 m, n, k;
  i64 lda, ldb, ldc, ldd;
  i64 stride_a, stride_b, stride_c, stride_d;
};

struct Arguments : Operands {
  Scalar alpha, beta;
};

/// A workgroup's macro tile, and its share of k.
struct Place {
  i64 row, column;
  int rows, columns;  // fewer than the tile has, at an edge
  i64 batch = blockIdx.z;
  int split = blockIdx.y % GlobalSplitU;

  /// Workgroups go through the tiles in bands of |WorkGroupMapping| columns, or rows if that is negative.
  __device__ explicit Place(const Arguments& arguments) {
    constexpr u32 kBand = max(max(WorkGroupMapping, -(WorkGroupMapping)), 1);
    constexpr int kAcross = WorkGroupMapping < 0 ? 0 : 1;
    const u32 counts[] = {u32(divide_up(arguments.m, kMacroTile0)), u32(divide_up(arguments.n, kMacroTile1))};
    u32 tile[] = {blockIdx.x, blockIdx.y / GlobalSplitU};
    if constexpr (kBand > 1) {
      const u32 first = tile[kAcross] / kBand * kBand;
      const u32 width = min(counts[kAcross] - first, kBand);
      const u32 serial = tile[1 - kAcross] + tile[kAcross] % kBand * counts[1 - kAcross];
      tile[kAcross] = first + serial % width;
      tile[1 - kAcross] = serial / width;
    }
    row = i64{tile[0]} * kMacroTile0;
    column = i64{tile[1]} * kMacroTile1;
    rows = kEdge == Edge::none ? kMacroTile0 : present(arguments.m - row, kMacroTile0);
    columns = kEdge == Edge::none ? kMacroTile1 : present(arguments.n - column, kMacroTile1);
  }
};

template <int Bytes>
using Bits = __type_pack_element<__builtin_ctz(Bytes), u8, u16, u32, u64, unsigned __int128>;

/// The largest power of two, up to a chunk, that divides it.
constexpr int alignment_of(int bytes) { return 1 << __builtin_ctz(bytes | kChunkBytes); }

/// A raw buffer, whose offsets have 32 bits.
class Buffer {
#ifdef __GFX9__
  static constexpr int kFormat = 0x00020000;
#elif GEMM_IS_CDNA5
  static constexpr int kFormat = 0;
#else
  static constexpr int kFormat = 0x31004000;
#endif

 public:
  __device__ Buffer(const void* base, i64 bytes)
      : descriptor_(__builtin_amdgcn_make_buffer_rsrc(const_cast<void*>(base), 0, min(bytes, i64{0xffffffff}),
                                                      kFormat)) {}

  template <int Bytes>
  __device__ Bits<Bytes> load(u32 offset) const {
    if constexpr (Bytes == 1) return __builtin_amdgcn_raw_buffer_load_b8(descriptor_, offset, 0, 0);
    if constexpr (Bytes == 2) return __builtin_amdgcn_raw_buffer_load_b16(descriptor_, offset, 0, 0);
    if constexpr (Bytes == 4) return __builtin_amdgcn_raw_buffer_load_b32(descriptor_, offset, 0, 0);
    if constexpr (Bytes == 8)
      return as<Bits<Bytes>>(__builtin_amdgcn_raw_buffer_load_b64(descriptor_, offset, 0, 0));
    if constexpr (Bytes == 16)
      return as<Bits<Bytes>>(__builtin_amdgcn_raw_buffer_load_b128(descriptor_, offset, 0, 0));
  }

  template <class T>
  __device__ void store(u32 offset, T value) const {
    if constexpr (sizeof(T) == 2) __builtin_amdgcn_raw_buffer_store_b16(value, descriptor_, offset, 0, 0);
    if constexpr (sizeof(T) == 4) __builtin_amdgcn_raw_buffer_store_b32(value, descriptor_, offset, 0, 0);
    if constexpr (sizeof(T) == 8)
      __builtin_amdgcn_raw_buffer_store_b64(as<Vector<u32, 2>>(value), descriptor_, offset, 0, 0);
    if constexpr (sizeof(T) == 16)
      __builtin_amdgcn_raw_buffer_store_b128(as<Chunk>(value), descriptor_, offset, 0, 0);
  }

 private:
  __amdgpu_buffer_rsrc_t descriptor_;
};

}  // namespace gemm
