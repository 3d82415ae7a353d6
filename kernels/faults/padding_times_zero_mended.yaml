description: The mended twin of padding_times_zero.yaml
code: padding_times_zero.hip
params: {MENDED: 1}
gemm: {a: f32, d: f32, layout_a: [row, col / 24, col % 24]}
require: ["m % 16 == 0", "n % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, d, n, k]
