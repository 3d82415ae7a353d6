code: tile.hip
needs: [mfma]
gemm: {a: f32, b: f32, d: f32, order: row, trans: NN}
require: ["m % 16 == 0", "n % 16 == 0", "k % 4 == 0"]
grid: [n / 16, m / 16]
block: [64]
args: [a, b, d, n, k]
