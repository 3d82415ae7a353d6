// An f32 GEMM for Vega and CDNA 1 to 4. A wave computes 64 columns of one row. `describe` must follow.
.text
.globl gemm
.p2align 8
.type gemm, @function
gemm:
  s_load_dwordx8 s[8:15], s[0:1], 0  // a, b, d, n and k
  v_lshl_add_u32 v0, s2, 6, v0
  v_lshlrev_b32 v0, 2, v0            // the column, in bytes
  v_mov_b32 v8, 0
  s_waitcnt lgkmcnt(0)
  s_lshl_b32 s14, s14, 2
  s_mul_i32 s4, s3, s15
  s_lshl_b32 s4, s4, 2               // the offset in A
  v_mov_b32 v1, v0                   // the offset in B
1:
  s_load_dword s5, s[8:9], s4
  global_load_dword v2, v1, s[10:11]
  s_waitcnt vmcnt(0) lgkmcnt(0)
  v_fma_f32 v8, s5, v2, v8
  v_add_u32 v1, s14, v1
  s_add_u32 s4, s4, 4
  s_sub_u32 s15, s15, 1
  s_cmp_lg_u32 s15, 0
  s_cbranch_scc1 1b
  s_mul_i32 s4, s3, s14
  v_add_u32 v0, s4, v0
  global_store_dword v0, v8, s[12:13]
  s_endpgm

.macro describe registers, accumulators
.rodata
.p2align 6
.amdhsa_kernel gemm
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_kernarg_size 32
  .amdhsa_next_free_sgpr 16
  .amdhsa_next_free_vgpr \registers
  \accumulators
.end_amdhsa_kernel
.endm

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
    .wavefront_size: 64
    .sgpr_count: 24
    .vgpr_count: 9
    .max_flat_workgroup_size: 64
    .args:
      - {.name: a, .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: b, .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: d, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global}
      - {.name: n, .offset: 24, .size: 4, .value_kind: by_value}
      - {.name: k, .offset: 28, .size: 4, .value_kind: by_value}
...
.end_amdgpu_metadata
