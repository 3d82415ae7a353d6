code: gfx908-bf16-ragged.hsaco
gemm: {a: bf16, b: bf16, d: f32, compute: f32, order: row, trans: TN}
grid: ["cdiv(m, 32) * cdiv(n, 32)", 1]
block: [64]
lds: 0
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
