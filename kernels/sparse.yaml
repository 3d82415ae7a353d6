description: A 2:4 sparse A on SMFMAC and SWMMAC instructions
code: sparse.hip
needs: [sparse]
params: {BM: 128, BN: 128, BK: 1024 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2}
gemm: {sparse: a, trans: any, order: any}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
  - positions_a
variants:
  - {gemm: {a: f16, d: f16}}
  - {gemm: {a: f16, d: f32}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: i8, d: i32}}
  - {gemm: {a: fp8, d: bf16}, needs: [fp8_ocp]}
  - {gemm: {a: fp8, d: f32}, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: bf16}, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: f32}, needs: [fp8_ocp]}
  - {gemm: {a: fp8_fnuz, d: bf16}, needs: [fp8_fnuz]}
  - {gemm: {a: fp8_fnuz, d: f32}, needs: [fp8_fnuz]}
  - {gemm: {a: bf8_fnuz, d: bf16}, needs: [fp8_fnuz]}
  - {gemm: {a: bf8_fnuz, d: f32}, needs: [fp8_fnuz]}
