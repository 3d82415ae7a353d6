// What the kernels must know of their target, and cannot learn from one builtin.
#pragma once

// Clang has a macro for each target but none for this generation, so a builtin of its own stands for it.
#define GEMM_IS_CDNA5 __has_builtin(__builtin_amdgcn_s_wait_tensorcnt)

// Clang 22 sometimes misplaces the s_set_vgpr_msb that reaches registers past 256. Asking for four waves on a
// SIMD keeps a kernel below that.
#if GEMM_IS_CDNA5
#define GEMM_KERNEL_OF(threads) extern "C" __global__ __launch_bounds__(threads, 4) void
#else
#define GEMM_KERNEL_OF(threads) extern "C" __global__ __launch_bounds__(threads) void
#endif
