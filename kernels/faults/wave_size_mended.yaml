description: The mended twin of wave_size.yaml
code: wave_size.hip
params: {MENDED: 1}
gemm: {a: f32, d: f32}
grid: [n, m]
block: [wave_size]
args: [a, b, d, n, k]
