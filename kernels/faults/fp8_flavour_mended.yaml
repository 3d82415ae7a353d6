description: The mended twin of fp8_flavour.yaml
code: fp8_flavour.hip
needs: [fp8_ocp]
gemm: {a: fp8, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [16, 16]
args: [a, b, d, n, k]
