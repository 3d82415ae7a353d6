description: The mended twin of narrow_scope.yaml
code: narrow_scope.hip
params: {MENDED: 1}
gemm: {a: f32, d: f32}
buffers:
  partials: {type: f32, shape: [m, n]}
  flags: {type: i32, shape: [m / 16 * (n / 16)], fill: zero}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16, 2]
block: [16, 16]
args: [a, b, d, n, k, partials, flags]
