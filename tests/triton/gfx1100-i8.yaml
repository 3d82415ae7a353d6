code: gfx1100-i8.hsaco
gemm: {a: i8, b: i8, d: i32, compute: i32, order: row, trans: NN}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0", "lda % 16 == 0", "ldb % 16 == 0", "ldd % 16 == 0"]
grid: ["cdiv(m, 32) * cdiv(n, 64)", 1]
block: [64]
lds: 3072
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
