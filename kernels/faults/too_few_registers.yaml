description: The descriptor allocates fewer registers than the code uses
code: too_few_registers.s
params: {MENDED: 0}
gemm: {a: f32, d: f32}
require: ["n % 64 == 0", "k > 0"]
grid: [n / 64, m]
block: [64]
args: [a, b, d, n, k]
