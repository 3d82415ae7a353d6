code: gfx1201-f16-split-k.hsaco
gemm: {a: f16, b: f16, d: f16, compute: f32, order: row, trans: NN, partials: f16, splits: 2}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0", "lda % 16 == 0", "ldb % 16 == 0", "ldd % 16 == 0"]
zero: [d]
grid: ["cdiv(m, 32) * cdiv(n, 32)", 2]
block: [64]
lds: 4096
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
