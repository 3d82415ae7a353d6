description: The launch asks for less LDS than the kernel uses
code: lds_too_small.hip
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
lds: 16 * 16 * 4
args: [a, b, d, n, k]
