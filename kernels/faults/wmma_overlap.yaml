description: The result of a WMMA overlaps A
code: wmma_overlap.hip
needs: [wmma_f32]
params: {MENDED: 0}
gemm: {a: f16, d: f32}
require: ["m % 16 == 0", "k % 32 == 0"]
grid: ["cdiv(n, 16)", m / 16]
block: [32]
args: [a, b, d, n, k]
