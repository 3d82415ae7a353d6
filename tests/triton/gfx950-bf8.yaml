code: gfx950-bf8.hsaco
gemm: {a: bf8, b: bf8, d: bf16, compute: f32, order: row, trans: TN}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0", "lda % 16 == 0", "ldb % 16 == 0", "ldd % 16 == 0"]
grid: ["cdiv(m, 64) * cdiv(n, 64)", 1]
block: [256]
lds: 16384
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
