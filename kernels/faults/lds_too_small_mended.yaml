description: The mended twin of lds_too_small.yaml
code: lds_too_small.hip
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
lds: 16 * 32 * 4
args: [a, b, d, n, k]
