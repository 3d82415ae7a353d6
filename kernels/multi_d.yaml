description: An epilogue with a bias, ReLU, a gate and a residual
code: multi_d.hip
params: {BM: 64, BN: 64, BK: 1024 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2}
gemm: {trans: any, order: any}
buffers:
  bias: {type: f32, shape: [n], fill: random}
  gate: {type: f32, shape: [m, 1], fill: random}
  residual: {type: f32, shape: [batch, m, n], fill: random}
epilogue: relu(product + bias) * gate + residual
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
  - bias
  - gate
  - residual
variants:
  - gemm: {a: f16, d: f16}
    buffers: {residual: {type: f16, shape: [batch, m, n], fill: random}}
  - {gemm: {a: f16, d: f32}}
  - gemm: {a: bf16, d: bf16}
    buffers: {residual: {type: bf16, shape: [batch, m, n], fill: random}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: f32, d: f32}}
