// Where a thread is, and how threads meet: indices, barriers, fences, votes and shuffles.
#pragma once

#define GFXSIM_AXES(name, X, Y, Z)                      \
  struct gfxsim_##name {                                \
    static GFXSIM_INLINE unsigned get_x() { return X; } \
    static GFXSIM_INLINE unsigned get_y() { return Y; } \
    static GFXSIM_INLINE unsigned get_z() { return Z; } \
    __declspec(property(get = get_x)) unsigned x;       \
    __declspec(property(get = get_y)) unsigned y;       \
    __declspec(property(get = get_z)) unsigned z;       \
  };                                                    \
  extern const __device__ __attribute__((weak)) gfxsim_##name name;
#define GFXSIM_BUILTIN_AXES(name, builtin) GFXSIM_AXES(name, builtin##_x(), builtin##_y(), builtin##_z())
GFXSIM_BUILTIN_AXES(threadIdx, __builtin_amdgcn_workitem_id)
GFXSIM_BUILTIN_AXES(blockIdx, __builtin_amdgcn_workgroup_id)
GFXSIM_BUILTIN_AXES(blockDim, __builtin_amdgcn_workgroup_size)
GFXSIM_AXES(gridDim, __builtin_amdgcn_grid_size_x() / blockDim.x, __builtin_amdgcn_grid_size_y() / blockDim.y,
            __builtin_amdgcn_grid_size_z() / blockDim.z)
#undef GFXSIM_BUILTIN_AXES
#undef GFXSIM_AXES

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

constexpr int warpSize = GFXSIM_WAVE_SIZE;

GFXSIM_INLINE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
GFXSIM_INLINE void __syncwarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}
GFXSIM_INLINE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
GFXSIM_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
GFXSIM_INLINE void __threadfence_system() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, ""); }

GFXSIM_INLINE unsigned __lane_id() {
  const unsigned low = __builtin_amdgcn_mbcnt_lo(~0U, 0);
  return warpSize == 32 ? low : __builtin_amdgcn_mbcnt_hi(~0U, low);
}
GFXSIM_INLINE unsigned long long __ballot(int vote) { return __builtin_amdgcn_ballot_w64(vote != 0); }
GFXSIM_INLINE int __any(int vote) { return __ballot(vote) != 0; }
GFXSIM_INLINE int __all(int vote) { return __ballot(!vote) == 0; }

template <class Element>
GFXSIM_INLINE Element __shfl(Element value, int source, int width = warpSize) {
  const int lane = (__lane_id() & -width) + (source & (width - 1));
  int words[(sizeof(Element) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(Element));
  for (int& word : words) word = __builtin_amdgcn_ds_bpermute(lane * 4, word);
  __builtin_memcpy(&value, words, sizeof(Element));
  return value;
}
template <class Element>
GFXSIM_INLINE Element __shfl_up(Element value, unsigned distance, int width = warpSize) {
  const unsigned self = __lane_id() & (width - 1);
  return __shfl(value, self >= distance ? self - distance : self, width);
}
template <class Element>
GFXSIM_INLINE Element __shfl_down(Element value, unsigned distance, int width = warpSize) {
  const unsigned self = __lane_id() & (width - 1);
  return __shfl(value, self + distance < width ? self + distance : self, width);
}
template <class Element>
GFXSIM_INLINE Element __shfl_xor(Element value, int mask, int width = warpSize) {
  const int self = __lane_id();
  const int other = self ^ mask;
  return __shfl(value, other < (self & -width) + width ? other : self);
}
