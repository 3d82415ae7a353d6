description: The mended twin of too_few_registers.yaml
code: too_few_registers.s
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["n % 64 == 0", "k > 0"]
grid: [n / 64, m]
block: [64]
args: [a, b, d, n, k]
