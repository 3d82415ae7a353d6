description: A pre-shuffled B that goes from memory straight to the lanes
code: preshuffled.hip
params: {BM: 64, BN: 64, BK: 1024 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2}
let: {chunk: 128 / bits_b}
gemm: {trans: any, order: any, layout_b: [col / 16, row / chunk, col % 16, row % chunk]}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, 0, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
variants:
  - {gemm: {a: f16, d: f16}}
  - {gemm: {a: f16, d: f32}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: f32, d: f32}}
  - {gemm: {a: f64, d: f64}}
  - {gemm: {a: i8, d: i32}}
