description: Real types on WMMA instructions; --set WAVE=64 for wave64
priority: 20
code: wmma.hip
needs: [wmma]
params: {BM: 256, BN: 128, BK: "bits_a == 32 ? 16 : 64", WAVES_M: 4, WAVES_N: 2, WAVE: 32}
require: [WAVE == 32 || WAVE == 64]
cases:
  - {when: WAVE == 64, needs: [wave64]}
gemm: {trans: any, order: any}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
variants:
  - {gemm: {a: f16, d: f16}}
  - {gemm: {a: f16, d: f32}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: i8, d: i32}}
  - {gemm: {a: f32, d: f32}, needs: [wmma_f32]}
  - {gemm: {a: fp8, d: bf16}, needs: [fp8_ocp]}
  - {gemm: {a: fp8, d: f16}, needs: [fp8_ocp]}
  - {gemm: {a: fp8, d: f32}, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: bf16}, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: f16}, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: f32}, needs: [fp8_ocp]}
