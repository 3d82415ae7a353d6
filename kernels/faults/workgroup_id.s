// Before gfx12 the workgroup's ids follow the user SGPRs. Now they arrive in TTMP registers, and s2 and s3 hold
// whatever the last wave left. A wave computes 32 columns of one row.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"
.text
.globl gemm
.p2align 8
.type gemm, @function
gemm:
.if MENDED
  s_mov_b32 s2, ttmp9
  s_and_b32 s3, ttmp7, 0xffff
.endif
  s_load_b256 s[8:15], s[0:1], 0     // a, b, d, n and k
  v_lshl_add_u32 v0, s2, 5, v0
  v_lshlrev_b32 v0, 2, v0            // the column, in bytes
  v_mov_b32 v3, 0
  s_wait_kmcnt 0
  s_lshl_b32 s14, s14, 2
  s_mul_i32 s6, s3, s15
  s_lshl_b32 s6, s6, 2               // the offset in A
  v_mov_b32 v1, v0                   // the offset in B
1:
  s_load_b32 s4, s[8:9], s6
  global_load_b32 v2, v1, s[10:11]
  s_wait_kmcnt 0
  s_wait_loadcnt 0
  v_fma_f32 v3, s4, v2, v3
  v_add_nc_u32 v1, s14, v1
  s_add_co_u32 s6, s6, 4
  s_sub_co_u32 s15, s15, 1
  s_wait_alu 0xfffe
  s_cmp_lg_u32 s15, 0
  s_cbranch_scc1 1b
  s_mul_i32 s6, s3, s14
  v_add_nc_u32 v0, s6, v0
  global_store_b32 v0, v3, s[12:13]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel gemm
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_kernarg_size 32
  .amdhsa_wavefront_size32 1
  .amdhsa_next_free_sgpr 16
  .amdhsa_next_free_vgpr 4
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
    .vgpr_count: 4
    .max_flat_workgroup_size: 32
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: d, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: n, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: k, .offset: 28, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
