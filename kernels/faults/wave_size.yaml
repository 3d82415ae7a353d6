description: Logic for 64 lanes runs on 32
code: wave_size.hip
params: {MENDED: 0}
gemm: {a: f32, d: f32}
grid: [n, m]
block: [wave_size]
args: [a, b, d, n, k]
