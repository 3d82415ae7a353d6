description: The mended twin of unordered_waves.yaml
code: unordered_waves.hip
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
buffers: {slabs: {type: f32, shape: [m * n], fill: zero}}
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, d, slabs, n, k]
