description: Split-K through a workspace, in two launches; --set SPLITS=N
code: split_k.hip
params: {BM: 64, BN: 64, BK: 1024 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2, SPLITS: 4}
require: [SPLITS >= 1]
gemm: {trans: any, order: any}
buffers:
  partials: {type: f32, shape: [batch * SPLITS, m, n]}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch * SPLITS]
block: [WAVES_M * WAVES_N * wave_size]
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
  - partials
launches:
  - {kernel: gemm_split_k, tile: &tile {batch: z / SPLITS, row: y * BM, col: x * BN, rows: BM, cols: BN}}
  - {kernel: add_splits, tile: *tile}
variants:
  - {gemm: {a: f16, d: f16}}
  - {gemm: {a: f16, d: f32}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: f32, d: f32}}
  - gemm: {a: f64, d: f64}
    buffers: {partials: {type: f64, shape: [batch * SPLITS, m, n]}}
  - gemm: {a: i8, d: i32}
    buffers: {partials: {type: i32, shape: [batch * SPLITS, m, n]}}
