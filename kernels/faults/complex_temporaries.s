// A complex GEMM on the f32 WMMA of gfx1250. One wave computes a tile of 16 x 16, four of k at a time:
//   real += Ar Br + (-Ai) Bi        imaginary += Ar Bi + Ai Br
// Memory holds the two parts side by side, so they are moved apart into temporaries first. The faulty kernel
// reuses the temporary of -Ai for Ar before the WMMA has read it. `--explain 3,5` names that instruction.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"

.set loaded_a, 8                     // real, imaginary, real, imaginary
.set loaded_b, 12
.set a_imaginary, 16                 // from here on, pairs of registers
.set a_negated, 18
.set b_real, 20
.set b_imaginary, 22
.if MENDED
  .set a_real, 6
.else
  .set a_real, a_negated
.endif
.set real, 24                        // eight each
.set imaginary, 32

.text
.globl gemm
.p2align 8
.type gemm, @function
gemm:
  s_load_b256 s[8:15], s[0:1], 0     // a, b, d, n and k
  s_and_b32 s3, ttmp7, 0xffff
  v_and_b32 v1, 15, v0
  v_lshrrev_b32 v0, 4, v0            // the half of the wave
  v_lshl_add_u32 v2, s3, 4, v1       // the row of A
  v_lshl_add_u32 v1, ttmp9, 4, v1    // the column of B and D
  v_lshlrev_b32 v1, 3, v1
  s_wait_kmcnt 0
  s_lshl_b32 s14, s14, 3             // the bytes in a row of B and D
  v_mul_lo_u32 v2, v2, s15
  v_lshl_add_u32 v2, v0, 1, v2
  v_lshlrev_b32 v2, 3, v2            // the offset in A
  v_mul_lo_u32 v3, v0, s14
  v_lshl_add_u32 v3, v3, 1, v1       // the offset in B
  .irp item, 0, 1, 2, 3, 4, 5, 6, 7
    v_dual_mov_b32 v[real + \item], 0 :: v_dual_mov_b32 v[imaginary + (\item ^ 1)], 0
  .endr
1:
  v_add_nc_u32 v4, s14, v3
  global_load_b128 v[loaded_a:loaded_a + 3], v2, s[8:9]
  global_load_b64 v[loaded_b:loaded_b + 1], v3, s[10:11]
  global_load_b64 v[loaded_b + 2:loaded_b + 3], v4, s[10:11]
  s_wait_loadcnt 0
  v_mov_b32 v[b_real], v[loaded_b]
  v_mov_b32 v[b_real + 1], v[loaded_b + 2]
  v_mov_b32 v[b_imaginary], v[loaded_b + 1]
  v_mov_b32 v[b_imaginary + 1], v[loaded_b + 3]
  v_mov_b32 v[a_imaginary], v[loaded_a + 1]
  v_mov_b32 v[a_imaginary + 1], v[loaded_a + 3]
  v_xor_b32 v[a_negated], 0x80000000, v[a_imaginary]
  v_xor_b32 v[a_negated + 1], 0x80000000, v[a_imaginary + 1]
  v_mov_b32 v[a_real], v[loaded_a]   // the culprits
  v_mov_b32 v[a_real + 1], v[loaded_a + 2]
  v_wmma_f32_16x16x4_f32 v[real:real + 7], v[a_negated:a_negated + 1], v[b_imaginary:b_imaginary + 1], v[real:real + 7]
  v_wmma_f32_16x16x4_f32 v[imaginary:imaginary + 7], v[a_imaginary:a_imaginary + 1], v[b_real:b_real + 1], v[imaginary:imaginary + 7]
  v_wmma_f32_16x16x4_f32 v[real:real + 7], v[a_real:a_real + 1], v[b_real:b_real + 1], v[real:real + 7]
  v_wmma_f32_16x16x4_f32 v[imaginary:imaginary + 7], v[a_real:a_real + 1], v[b_imaginary:b_imaginary + 1], v[imaginary:imaginary + 7]
  v_add_nc_u32 v2, 32, v2
  v_lshl_add_u32 v3, s14, 2, v3
  s_sub_co_u32 s15, s15, 4
  s_cmp_lg_u32 s15, 0
  s_cbranch_scc1 1b

  v_lshl_add_u32 v0, s3, 1, v0
  v_mul_lo_u32 v0, v0, s14
  v_lshl_add_u32 v0, v0, 3, v1       // the offset in D
  .irp item, 0, 1, 2, 3, 4, 5, 6, 7
    global_store_b32 v0, v[real + \item], s[12:13]
    global_store_b32 v0, v[imaginary + \item], s[12:13] offset:4
    s_wait_xcnt 0
    v_add_nc_u32 v0, s14, v0
  .endr
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel gemm
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_kernarg_size 32
  .amdhsa_wavefront_size32 1
  .amdhsa_next_free_sgpr 16
  .amdhsa_next_free_vgpr 40
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: gemm
    .symbol: gemm.kd
    .kernarg_segment_size: 32
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 32
    .sgpr_count: 24
    .vgpr_count: 40
    .max_flat_workgroup_size: 32
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: d, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: n, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: k, .offset: 28, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
