description: The mended twin of split_k_without_atomics.yaml
code: split_k_without_atomics.hip
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
zero: [d]
grid: [n / 16, m / 16, 2]
block: [16, 16]
args: [a, b, d, n, k]
