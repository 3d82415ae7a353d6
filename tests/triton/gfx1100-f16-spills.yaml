code: gfx1100-f16-spills.hsaco
gemm: {a: f16, b: f16, d: f32, compute: f32, order: row, trans: NT}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0", "lda % 16 == 0", "ldb % 16 == 0", "ldd % 16 == 0"]
grid: ["cdiv(m, 128) * cdiv(n, 64)", 1]
block: [32]
lds: 12288
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
