schema: 1
code: gfx942-f16-ragged.hsaco
needs: [mfma, wave64]
params: &sizes {BM: 32, BN: 32}
let: {tiles: "cdiv(m, BM) * cdiv(n, BN)"}
gemm: {a: f16, b: f16, d: f16, compute: f32, order: row, trans: TT}
require: [{that: "k % 2 == 0", because: of pairs}]
buffers:
  bias: {type: f32, shape: [n], fill: zero, read_only: true}
  table: {type: i32, shape: [2, 4, 8], fill: "i + row * col", expect: "i + row * col", tolerance: {abs: 0.5, rel: 1e-3}}
  tiled: {type: fp4, shape: [16, 16], fill: random, layout: [row / 4, col / 8, row % 4, col % 8], padding: zero}
  fixed: {type: c32, shape: [3], fill: 1.5, address: 65536}
epilogue: "product + relu(bias) * 2.0"
grid: [tiles]
block: [64]
lds: 2048
args: [a, b, d, {u32: m}, n, k, lda, ldb, ldd, 0, 0]
cases:
  - {when: m > 64, params: {<<: *sizes, BN: 64}}
