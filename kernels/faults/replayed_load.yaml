description: An address is overwritten while a page fault could still replay its load
code: replayed_load.s
params: {MENDED: 0}
gemm: {a: f32, d: f32}
require: ["n % 32 == 0", "k > 0"]
grid: [n / 32, m]
block: [32]
args: [a, b, d, {u32: n}, {u32: k}]
