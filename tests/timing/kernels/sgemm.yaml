code: sgemm.hip
params: {R: 8, WIDER: 1}
gemm: {a: f32, d: f32, order: row}
grid: [n / (16 * R) * WIDER, m / (16 * R)]
block: [256]
args: [a, b, d, n, k]
