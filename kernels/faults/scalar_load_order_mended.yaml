description: The mended twin of scalar_load_order.yaml
code: scalar_load_order.hip
needs: [mfma]
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["n % 64 == 0", "k % 2 == 0"]
grid: [n / 64, m]
block: [64]
args: [a, b, d, n, k]
