description: The result of an MFMA in inline assembly is read too soon
code: mfma_hazard.hip
needs: [mfma]
params: {MENDED: 0}
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [64]
args: [a, b, d, n, k]
