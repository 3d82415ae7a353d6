description: An offset passes 2^31, and the range check drops the store
code: dropped_store.hip
needs: [mfma]
params: {MENDED: 0}
let: {pitch: (1 << 30) / m}
gemm: {a: f32, d: f32, layout_d: [row, col % pitch]}
require: ["m % 32 == 0", "n % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, d, n, k, pitch]
