description: The mended twin of pending_lds_read.yaml
code: pending_lds_read.hip
needs: [mfma, fp8]
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, d, n, k]
