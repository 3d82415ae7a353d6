description: The block is larger than the kernel was built for
code: plain.hip
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 32]
block: [16, 32]
args: [a, b, d, n, k]
