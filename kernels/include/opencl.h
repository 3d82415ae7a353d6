// The OpenCL functions that a GEMM needs, on clang's builtins alone. Every .cl source gets it.
#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Macros, since clang declares functions of these names and expects a device library to define them.
#define GFXSIM_AXIS(builtin, axis) \
  ((size_t)((axis) == 0 ? builtin##_x() : (axis) == 1 ? builtin##_y() : builtin##_z()))
#define get_local_id(axis) GFXSIM_AXIS(__builtin_amdgcn_workitem_id, axis)
#define get_group_id(axis) GFXSIM_AXIS(__builtin_amdgcn_workgroup_id, axis)
#define get_local_size(axis) GFXSIM_AXIS(__builtin_amdgcn_workgroup_size, axis)
#define get_global_size(axis) GFXSIM_AXIS(__builtin_amdgcn_grid_size, axis)
#define get_num_groups(axis) (get_global_size(axis) / get_local_size(axis))
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_sub_group_size() ((uint)GFXSIM_WAVE_SIZE)
#define get_sub_group_local_id() __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0))

#define mem_fence(flags) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup")
#define barrier(flags)                                                                  \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define work_group_barrier(...) barrier(0)

#define atomic_add(address, value) \
  __scoped_atomic_fetch_add(address, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE)
#define atomic_inc(address) atomic_add(address, 1)

#define fma(x, y, z) __builtin_elementwise_fma(x, y, z)
#define mad(x, y, z) ((x) * (y) + (z))
#define fmin(x, y) __builtin_elementwise_minnum(x, y)
#define fmax(x, y) __builtin_elementwise_maxnum(x, y)
#define fabs(x) __builtin_elementwise_abs(x)
#define sqrt(x) __builtin_elementwise_sqrt(x)
#define floor(x) __builtin_elementwise_floor(x)
#define exp(x) __builtin_elementwise_exp(x)
#define log(x) __builtin_elementwise_log(x)

#define GFXSIM_MIN_MAX(T)                                                                      \
  static inline __attribute__((overloadable)) T gfxsim_min(T x, T y) { return y < x ? y : x; } \
  static inline __attribute__((overloadable)) T gfxsim_max(T x, T y) { return x < y ? y : x; }
GFXSIM_MIN_MAX(int)
GFXSIM_MIN_MAX(uint)
GFXSIM_MIN_MAX(long)
GFXSIM_MIN_MAX(ulong)
GFXSIM_MIN_MAX(float)
GFXSIM_MIN_MAX(double)
#define min gfxsim_min
#define max gfxsim_max
