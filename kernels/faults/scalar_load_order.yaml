description: A wait counts on scalar loads returning in order
code: scalar_load_order.hip
needs: [mfma]
params: {MENDED: 0}
gemm: {a: f32, d: f32}
require: ["n % 64 == 0", "k % 2 == 0"]
grid: [n / 64, m]
block: [64]
args: [a, b, d, n, k]
