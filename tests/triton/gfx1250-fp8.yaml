code: gfx1250-fp8.hsaco
gemm: {a: fp8, b: fp8, d: f32, compute: f32, order: row, trans: NT}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0", "lda % 16 == 0", "ldb % 16 == 0", "ldd % 16 == 0"]
grid: ["cdiv(m, 32) * cdiv(n, 32)", 1]
block: [64]
lds: 4096
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
