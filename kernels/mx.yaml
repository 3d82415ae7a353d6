description: Block-scaled types on the f8f6f4 MFMA and WMMA instructions
priority: 5
code: mx.hip
needs: [mx]
params: {BM: 128, BN: 128, BK: 128, WAVES_M: 128 / wave_size, WAVES_N: 2}
gemm: {trans: any, order: any}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
  - scale_a
  - scale_b
variants:
  - {gemm: {a: mxfp8, d: bf16}}
  - {gemm: {a: mxfp8, d: f16}}
  - {gemm: {a: mxfp8, d: f32}}
  - {gemm: {a: mxbf8, d: bf16}}
  - {gemm: {a: mxbf8, d: f16}}
  - {gemm: {a: mxbf8, d: f32}}
  - {gemm: {a: mxfp6, d: bf16}}
  - {gemm: {a: mxfp6, d: f16}}
  - {gemm: {a: mxfp6, d: f32}}
  - {gemm: {a: mxbf6, d: bf16}}
  - {gemm: {a: mxbf6, d: f16}}
  - {gemm: {a: mxbf6, d: f32}}
  - {gemm: {a: mxfp4, d: bf16}}
  - {gemm: {a: mxfp4, d: f16}}
  - {gemm: {a: mxfp4, d: f32}}
  - {gemm: {a: nvfp4, d: bf16}, needs: [nvfp4]}
  - {gemm: {a: nvfp4, d: f16}, needs: [nvfp4]}
  - {gemm: {a: nvfp4, d: f32}, needs: [nvfp4]}
