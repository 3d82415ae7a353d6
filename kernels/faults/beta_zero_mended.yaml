description: The mended twin of beta_zero.yaml
code: beta_zero.hip
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, c, d, n, k, beta]
