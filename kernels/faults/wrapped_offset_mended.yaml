description: The mended twin of wrapped_offset.yaml
code: wrapped_offset.hip
needs: [mfma]
params: {MENDED: 1}
let: {pitch: (1 << 31) / m}
gemm: {a: f32, d: f32, layout_a: [row, col % pitch]}
require: ["m % 32 == 0", "n % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, d, n, k, pitch]
