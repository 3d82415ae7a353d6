description: f32 on MFMA in hand-written assembly, with two buffers in LDS
code: double_buffered.s
needs: [mfma]
params: {UNIFIED_ACCUMULATORS: has(unified_accumulators)}
gemm: {a: f32, d: f32, trans: any, order: any}
require: ["max(m, max(n, k)) < 1 << 31"]
let:  # whether the elements of a row are adjacent
  a_by_rows: row_major == (trans_a == 0)
  b_by_rows: row_major == (trans_b == 0)
grid: ["cdiv(n, 64)", "cdiv(m, 64)", batch]
block: [256]
tile: {batch: z, row: y * 64, col: x * 64, rows: 64, cols: 64}
args:
  matrices: [a, b, c, d]
  input_strides:
    ["a_by_rows ? lda * 4 : 4", "a_by_rows ? 4 : lda * 4", "b_by_rows ? 4 : ldb * 4", "b_by_rows ? ldb * 4 : 4"]
  output_strides:
    ["row_major ? ldc * 4 : 4", "row_major ? 4 : ldc * 4", "row_major ? ldd * 4 : 4", "row_major ? 4 : ldd * 4"]
  batch_strides: [stride_a * 4, stride_b * 4, stride_c * 4, stride_d * 4]
  sizes: [m, n, k]
  scalars: [alpha, beta]
