description: On gfx12 the workgroup's id is read from the SGPR that it had before
code: workgroup_id.s
params: {MENDED: 0}
gemm: {a: f32, d: f32}
require: ["n % 32 == 0", "k > 0"]
grid: [n / 32, m]
block: [32]
args: [a, b, d, n, k]
