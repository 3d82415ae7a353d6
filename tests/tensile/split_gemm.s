// An f32 NN GEMM for gfx90a with the name and the arguments of a Tensile kernel. A workgroup computes one
// element. With SPLITS above 1 it takes every SPLITS-th product, and adds to D or, with PARTS, stores to its
// own part of a workspace.
.text
.globl Cijk_Ailk_Bljk_SB_MT1x1x1_SN_ASEM2
.p2align 8
.type Cijk_Ailk_Bljk_SB_MT1x1x1_SN_ASEM2,@function
Cijk_Ailk_Bljk_SB_MT1x1x1_SN_ASEM2:
  s_load_dwordx8 s[8:15], s[0:1], 0    // D, C, A, B
  s_load_dwordx8 s[16:23], s[0:1], 32  // the strides of each
  s_load_dwordx8 s[24:31], s[0:1], 64  // m, n, batch, k, alpha, beta
  s_waitcnt lgkmcnt(0)
  s_and_b32 s5, s3, SPLITS - 1
  s_lshr_b32 s3, s3, SPLITS / 2

.macro load to, matrix, strides, row, column
  offset \strides, \row, \column
  global_load_dword \to, v1, s[\matrix:\matrix + 1]
  s_waitcnt vmcnt(0)
.endm
.macro offset strides, row, column
  s_mul_i32 s32, s[\strides], \column
  s_mul_i32 s33, s[\strides + 1], s4
  s_add_u32 s32, s32, s33
  s_add_u32 s32, s32, \row
  v_lshlrev_b32_e64 v1, 2, s32
.endm

  v_mov_b32 v2, 0
  s_mov_b32 s6, s5
next_product:
  s_cmp_ge_u32 s6, s27
  s_cbranch_scc1 write
  load v3, 12, 20, s2, s6
  load v4, 14, 22, s6, s3
  v_fmac_f32 v2, v3, v4
  s_add_u32 s6, s6, SPLITS
  s_branch next_product

write:
.if PARTS
  s_mul_i32 s5, s5, s26
  s_add_u32 s4, s4, s5
.else
  v_mul_f32 v2, s28, v2
.endif
.if SPLITS == 1
  s_cmp_eq_u32 s29, 0
  s_cbranch_scc1 store
  load v3, 10, 18, s2, s3
  v_fmac_f32 v2, s29, v3
.endif
store:
  offset 16, s2, s3
.if SPLITS == 1 || PARTS
  global_store_dword v1, v2, s[8:9]
.else
  global_atomic_add_f32 v1, v2, s[8:9]
.endif
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel Cijk_Ailk_Bljk_SB_MT1x1x1_SN_ASEM2
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_system_sgpr_workgroup_id_z 1
  .amdhsa_next_free_vgpr 8
  .amdhsa_next_free_sgpr 40
  .amdhsa_accum_offset 8
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
  - .name: Cijk_Ailk_Bljk_SB_MT1x1x1_SN_ASEM2
    .symbol: Cijk_Ailk_Bljk_SB_MT1x1x1_SN_ASEM2.kd
    .kernarg_segment_size: 96
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 1
    .wavefront_size: 64
    .sgpr_count: 40
    .vgpr_count: 8
    .args:
      - {.name: AddressD, .offset: 0, .size: 8, .value_kind: by_value}
      - {.name: AddressC, .offset: 8, .size: 8, .value_kind: by_value}
      - {.name: AddressA, .offset: 16, .size: 8, .value_kind: by_value}
      - {.name: AddressB, .offset: 24, .size: 8, .value_kind: by_value}
      - {.name: StridesD, .offset: 32, .size: 8, .value_kind: by_value}
      - {.name: StridesC, .offset: 40, .size: 8, .value_kind: by_value}
      - {.name: StridesA, .offset: 48, .size: 8, .value_kind: by_value}
      - {.name: StridesB, .offset: 56, .size: 8, .value_kind: by_value}
      - {.name: SizesFree, .offset: 64, .size: 12, .value_kind: by_value}
      - {.name: SizesSum, .offset: 76, .size: 4, .value_kind: by_value}
      - {.name: Alpha, .offset: 80, .size: 4, .value_kind: by_value}
      - {.name: Beta, .offset: 84, .size: 4, .value_kind: by_value}
.end_amdgpu_metadata
