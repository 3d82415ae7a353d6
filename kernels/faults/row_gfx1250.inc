// An f32 GEMM for CDNA 5, with the modes and waits left to three macros. A wave computes 32 columns of one row.
.amdgcn_target "amdgcn-amd-amdhsa--gfx1250"
.text
.globl gemm
.p2align 8
.type gemm, @function
gemm:
  set_modes
  s_load_b256 s[8:15], s[0:1], 0  // a, b, d, n and k
  s_and_b32 s3, ttmp7, 0xffff     // the row
  v_lshl_add_u32 v0, ttmp9, 5, v0
  v_lshlrev_b32 v0, 2, v0         // the column, in bytes
  v_mov_b32 v8, 0
  v_mov_b32 v1, v0                // the offset in B
  s_wait_kmcnt 0
  s_lshl_b32 s14, s14, 2
  s_mul_i32 s4, s3, s15
  s_lshl_b32 s4, s4, 2            // the offset in A
1:
  s_load_b32 s5, s[8:9], s4
  before_access
  global_load_b32 v2, v1, s[10:11]
  before_overwrite
  v_add_nc_u32 v1, s14, v1
  s_wait_loadcnt 0
  s_wait_kmcnt 0
  v_fma_f32 v8, s5, v2, v8
  s_add_co_u32 s4, s4, 4
  s_sub_co_u32 s15, s15, 1
  s_cmp_lg_u32 s15, 0
  s_cbranch_scc1 1b
  s_mul_i32 s4, s3, s14
  v_add_nc_u32 v0, s4, v0
  before_access
  global_store_b32 v0, v8, s[12:13]
  s_endpgm

.rodata
.p2align 6
.amdhsa_kernel gemm
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_kernarg_size 32
  .amdhsa_next_free_sgpr 16
  .amdhsa_next_free_vgpr 9
.end_amdhsa_kernel
