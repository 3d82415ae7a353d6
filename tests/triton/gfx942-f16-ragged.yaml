code: gfx942-f16-ragged.hsaco
gemm: {a: f16, b: f16, d: f16, compute: f32, order: row, trans: TT}
grid: ["cdiv(m, 32) * cdiv(n, 32)", 1]
block: [64]
lds: 2048
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
