description: Real types on the vector ALU, for every target
priority: 10
code: valu.hip
params: {BM: 128, BN: 128, BK: 512 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2}
gemm: {trans: any, order: any}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
variants:  # with the taller tile where it fits the registers
  - {gemm: {a: f16, d: f16}, params: {BM: 256}}
  - {gemm: {a: f16, d: f32}, params: {BM: 256}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: f32, d: f32}, params: {BM: 256}}
  - {gemm: {a: f64, d: f64}}
  - {gemm: {a: i8, d: i32}}
