description: The mended twin of mfma_hazard.yaml
code: mfma_hazard.hip
needs: [mfma]
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [64]
args: [a, b, d, n, k]
