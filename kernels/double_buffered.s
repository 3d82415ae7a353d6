// f32 GEMM for CDNA 1 to 4, by hand. Four waves sum a 64 x 64 tile, 32 x 32 each, in slabs of 16 along k.
// LDS holds two slabs. One is written while slower waves still read the other, so a slab costs one barrier.

.set SLAB, 16
.set PITCH, SLAB * 4 + 16        // bytes from one line to the next; the 16 spread lines over the banks
.set PANEL, 64 * PITCH           // A's part of a buffer; B's follows
.set BUFFER, 2 * PANEL

// Scalar registers. Strides are 64-bit and count bytes.
.set group_x, 2
.set group_y, 3
.set group_z, 4
.set next_k, 5                   // the first k that this wave fetches of the next slab
.set left, 6                     // how much of k is still to multiply
.set buffer, 7
.set base_a, 8                   // from here to beta, the arguments in their order
.set base_b, 10
.set base_c, 12
.set base_d, 14
.set a_row, 16
.set a_k, 18
.set b_column, 20
.set b_k, 22
.set c_row, 24
.set c_column, 26
.set d_row, 28
.set d_column, 30
.set a_batch, 32
.set b_batch, 34
.set c_batch, 36
.set d_batch, 38
.set size_m, 40
.set size_n, 41
.set size_k, 42
.set alpha, 43
.set beta, 44
.set wave, 45
.set scratch, 46
.set saved_exec, 48

// Vector registers. The sums are in a[0:15].
.set thread, 0
.set lane, 1
.set index, 2
.set temporary, 3
.set pointer_a, 4                // later C's
.set pointer_b, 6                // later D's
.set address, 8
.set write_at, 10                // offsets within a buffer
.set read_a_at, 11
.set read_b_at, 12
.set row, 13
.set column, 14
.set value, 15
.set fetched_a, 16               // four each
.set fetched_b, 20
.set fragment_a, 24              // eight each
.set fragment_b, 32

// v[to] = v[from] + v[index] * s[stride], in 64 bits.
.macro locate to, from, index, stride
  v_mul_lo_u32 v[temporary], v[\index], s[\stride + 1]
  v_mad_u64_u32 v[\to:\to + 1], vcc, v[\index], s[\stride], v[\from:\from + 1]
  v_add_u32 v[\to + 1], v[\to + 1], v[temporary]
.endm

// v[to] = the start of this workgroup's problem of the batch.
.macro locate_matrix to, base, stride
  v_mov_b32 v[\to], s[\base]
  v_mov_b32 v[\to + 1], s[\base + 1]
  v_mov_b32 v[index], s[group_z]
  locate \to, \to, index, \stride
.endm

// Moves v[to] to this lane's row of A or column of B. Lanes past the edge repeat the last one, and their sums
// are never stored.
.macro locate_line to, group, size, stride
  v_lshl_add_u32 v[index], s[\group], 6, v[lane]
  s_sub_u32 s[scratch], s[\size], 1
  v_min_u32 v[index], s[scratch], v[index]
  locate \to, \to, index, \stride
.endm

// Starts the loads of the next slab. Each wave takes four k of all 64 lines, so the test for the end is scalar.
.macro fetch
  .irp item, 0, 1, 2, 3
    v_mov_b32 v[fetched_a + \item], 0
    v_mov_b32 v[fetched_b + \item], 0
    s_add_u32 s[scratch], s[next_k], \item
    s_cmp_lt_u32 s[scratch], s[size_k]
    s_cbranch_scc0 1f
    v_mov_b32 v[index], s[scratch]
    locate address, pointer_a, index, a_k
    global_load_dword v[fetched_a + \item], v[address:address + 1], off
    locate address, pointer_b, index, b_k
    global_load_dword v[fetched_b + \item], v[address:address + 1], off
1:
  .endr
  s_add_u32 s[next_k], s[next_k], SLAB
.endm

.text
.globl gemm_double_buffered
.p2align 8
.type gemm_double_buffered, @function
gemm_double_buffered:
  s_load_dwordx16 s[base_a:base_a + 15], s[0:1], 0
  s_load_dwordx16 s[c_row:c_row + 15], s[0:1], 64
  s_load_dwordx4 s[size_m:size_m + 3], s[0:1], 128
  s_load_dword s[beta], s[0:1], 144
  v_readfirstlane_b32 s[wave], v[thread]
  v_and_b32 v[lane], 63, v[thread]
  .irp item, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    v_accvgpr_write_b32 a[\item], 0
  .endr
  s_lshr_b32 s[wave], s[wave], 6
  s_waitcnt lgkmcnt(0)

  locate_matrix pointer_a, base_a, a_batch
  locate_line pointer_a, group_y, size_m, a_row
  locate_matrix pointer_b, base_b, b_batch
  locate_line pointer_b, group_x, size_n, b_column
  s_lshl_b32 s[next_k], s[wave], 2
  fetch

  v_mul_u32_u24 v[write_at], PITCH, v[lane]
  v_lshl_add_u32 v[write_at], s[wave], 4, v[write_at]
  // A lane supplies one of its wave's 32 rows and columns; the lower lanes take the first half of a slab.
  v_and_b32 v[index], 31, v[lane]
  v_and_b32 v[value], 32, v[lane]
  s_lshr_b32 s[scratch], s[wave], 1
  v_lshl_add_u32 v[row], s[scratch], 5, v[index]
  s_and_b32 s[scratch], s[wave], 1
  v_lshl_add_u32 v[column], s[scratch], 5, v[index]
  s_movk_i32 s[scratch], PITCH
  v_mad_u32_u24 v[read_a_at], v[row], s[scratch], v[value]
  v_mad_u32_u24 v[read_b_at], v[column], s[scratch], v[value]
  s_mov_b32 s[buffer], 0
  s_mov_b32 s[left], s[size_k]
  s_cmp_eq_u32 s[left], 0
  s_cbranch_scc1 .Lfinish

.Lslab:
  v_add_u32 v[index], s[buffer], v[write_at]
  s_waitcnt vmcnt(0)
  ds_write_b128 v[index], v[fetched_a:fetched_a + 3]
  ds_write_b128 v[index], v[fetched_b:fetched_b + 3] offset:PANEL
  s_waitcnt lgkmcnt(0)
  s_barrier
  fetch
  v_add_u32 v[index], s[buffer], v[read_a_at]
  v_add_u32 v[temporary], s[buffer], v[read_b_at]
  ds_read_b128 v[fragment_a:fragment_a + 3], v[index]
  ds_read_b128 v[fragment_b:fragment_b + 3], v[temporary] offset:PANEL
  ds_read_b128 v[fragment_a + 4:fragment_a + 7], v[index] offset:16
  ds_read_b128 v[fragment_b + 4:fragment_b + 7], v[temporary] offset:PANEL + 16
  s_waitcnt lgkmcnt(2)           // LDS answers in order, so the first two reads are done
  .irp item, 0, 1, 2, 3
    v_mfma_f32_32x32x2f32 a[0:15], v[fragment_a + \item], v[fragment_b + \item], a[0:15]
  .endr
  s_waitcnt lgkmcnt(0)
  .irp item, 4, 5, 6, 7
    v_mfma_f32_32x32x2f32 a[0:15], v[fragment_a + \item], v[fragment_b + \item], a[0:15]
  .endr
  s_xor_b32 s[buffer], s[buffer], BUFFER
  s_sub_i32 s[left], s[left], SLAB
  s_cmp_gt_i32 s[left], 0
  s_cbranch_scc1 .Lslab

.Lfinish:
  // Nothing stalls a read of a sum that is not ready: a 16-pass MFMA needs up to 19 wait states before it.
  s_nop 7
  s_nop 7
  s_nop 2
  v_lshl_add_u32 v[column], s[group_x], 6, v[column]
  locate_matrix pointer_a, base_c, c_batch
  locate pointer_a, pointer_a, column, c_column
  locate_matrix pointer_b, base_d, d_batch
  locate pointer_b, pointer_b, column, d_column
  // The sums of a lane are rows 0-3, 8-11, 16-19 and 24-27, and four further down for the upper lanes.
  v_and_b32 v[row], 32, v[row]
  v_lshrrev_b32 v[index], 5, v[lane]
  v_lshl_add_u32 v[row], v[index], 2, v[row]
  v_lshl_add_u32 v[row], s[group_y], 6, v[row]
  v_cmp_gt_u32 vcc, s[size_n], v[column]
  s_and_b64 exec, exec, vcc
  s_and_b32 s[scratch], s[beta], 0x7fffffff

  .irp item, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    v_add_u32 v[index], \item / 4 * 8 + \item % 4, v[row]
    v_cmp_gt_u32 vcc, s[size_m], v[index]
    s_and_saveexec_b64 s[saved_exec:saved_exec + 1], vcc
    v_accvgpr_read_b32 v[value], a[\item]
    v_mul_f32 v[value], s[alpha], v[value]
    s_cmp_eq_u32 s[scratch], 0   // with beta 0, C is not read
    s_cbranch_scc1 1f
    locate address, pointer_a, index, c_row
    global_load_dword v[fetched_a], v[address:address + 1], off
    s_waitcnt vmcnt(0)
    v_fma_f32 v[value], s[beta], v[fetched_a], v[value]
1:
    locate address, pointer_b, index, d_row
    global_store_dword v[address:address + 1], v[value], off
    s_mov_b64 exec, s[saved_exec:saved_exec + 1]
  .endr
  s_endpgm
.size gemm_double_buffered, . - gemm_double_buffered

.rodata
.p2align 6
// The assembler takes no condition inside a descriptor, so the part that differs is a macro's argument.
.macro describe registers, accumulators
.amdhsa_kernel gemm_double_buffered
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_system_sgpr_workgroup_id_z 1
  .amdhsa_kernarg_size 148
  .amdhsa_group_segment_fixed_size 2 * BUFFER
  .amdhsa_float_denorm_mode_32 3
  .amdhsa_next_free_sgpr 50
  .amdhsa_next_free_vgpr \registers
  \accumulators
.end_amdhsa_kernel
.endm
.if UNIFIED_ACCUMULATORS
  describe 56, ".amdhsa_accum_offset 40"
.else
  describe 40
.endif

.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - .name: gemm_double_buffered
    .symbol: gemm_double_buffered.kd
    .kernarg_segment_size: 148
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 20480
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .sgpr_count: 56
    .vgpr_count: 56
    .agpr_count: 16
    .max_flat_workgroup_size: 256
    .args:
      - {.name: matrices, .offset: 0, .size: 32, .value_kind: by_value}
      - {.name: input_strides, .offset: 32, .size: 32, .value_kind: by_value}
      - {.name: output_strides, .offset: 64, .size: 32, .value_kind: by_value}
      - {.name: batch_strides, .offset: 96, .size: 32, .value_kind: by_value}
      - {.name: sizes, .offset: 128, .size: 12, .value_kind: by_value}
      - {.name: scalars, .offset: 140, .size: 8, .value_kind: by_value}
...
.end_amdgpu_metadata
