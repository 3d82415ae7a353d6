description: Complex types on MFMA, WMMA or the vector ALU; --set TDM=1 for tensor loads
priority: 5
code: complex.hip
params: {BM: 64, BN: 64, BK: 1024 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2, TDM: 0}
cases:
  - when: TDM
    needs: [tdm]
    require:
      - that: bits_a <= 64
        because: a 16-byte element exceeds the tensor descriptor's data size of at most 8 bytes
gemm: {trans: any, order: any}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args:
  - [a, b, c, d, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d, alpha, beta]
variants:
  - {gemm: {a: c32, d: c32}}
  - {gemm: {a: c64, d: c64}}
