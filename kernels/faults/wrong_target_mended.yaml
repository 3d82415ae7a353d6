description: The mended twin of wrong_target.yaml
code: wrong_target_mended.s
gemm: {a: f32, d: f32}
require: ["n % 64 == 0", "k > 0"]
grid: [n / 64, m]
block: [64]
args: [a, b, d, n, k]
