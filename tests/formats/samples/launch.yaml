schema: 1
code: rows.s
params: {LOADS_IN_FLIGHT: 0}   # a symbol for the assembler
gemm: {a: f32, b: f32, d: f32, order: row, trans: NN}
require: ["n % 64 == 0", "k > 0"]
grid: [n / 64, m]
block: [64]
args: [a, b, d, {u32: n}, {u32: k}]
