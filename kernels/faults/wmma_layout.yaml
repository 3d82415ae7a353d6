description: The result of a WMMA on gfx12 is stored as if on gfx11
code: wmma_layout.hip
needs: [wmma, fp8, wave32]
params: {MENDED: 0}
gemm: {a: f16, d: f32}
require: ["m % 16 == 0", "n % 16 == 0", "k % 16 == 0"]
grid: [n / 16, m / 16]
block: [32]
args: [a, b, d, n, k]
