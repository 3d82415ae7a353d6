description: The mended twin of transpose_pitch.yaml
code: transpose_pitch.hip
needs: [mfma, mx]
params: {MENDED: 1}
gemm: {a: f16, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [64]
args: [a, b, d, n, k]
