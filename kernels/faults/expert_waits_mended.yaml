description: The mended twin of expert_waits.yaml
code: expert_waits.s
params: {MENDED: 1}
gemm: {a: f32, d: f32}
require: ["n % 32 == 0", "k > 0"]
grid: [n / 32, m]
block: [32]
args: [a, b, d, {u32: n}, {u32: k}]
