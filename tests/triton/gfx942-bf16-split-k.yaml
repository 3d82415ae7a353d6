code: gfx942-bf16-split-k.hsaco
gemm: {a: bf16, b: bf16, d: bf16, compute: f32, order: row, trans: NN, partials: bf16, splits: 2}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0", "lda % 16 == 0", "ldb % 16 == 0", "ldd % 16 == 0"]
zero: [d]
grid: ["cdiv(m, 32) * cdiv(n, 32)", 2]
block: [128]
lds: 4096
args: [a, b, d, m, n, k, lda, ldb, ldd, 0, 0]
