description: AITER's fp8 GEMMs for gfx942 and gfx950, with a scale for each block of 128
match: ["*aiter*fp8gemm_bf16_blockscale_BpreShuffle_{tile_m}x{tile_n}*"]
params: {split_k: 1, bias: 0}
let: {slice: "cdiv(cdiv(k, max(split_k, 1)), 128) * 128"}
gemm:
  a: fp8_fnuz
  b: fp8_fnuz
  d: bf16
  compute: f32
  order: row
  trans: NT
  partials: bf16
  splits: split_k
  rounding: toward_zero
  layout_b: [col / 16, row / 16, col % 16, row % 16]
  scale_a: {type: f32, block: [1, 128], layout: [col, row]}
  scale_b: {type: f32, block: [128, 128]}
require:
  - {that: k > 0 && k % 128 == 0 && n % 128 == 0, because: a scale of b covers 128 by 128}
  - {that: "split_k == cdiv(k, slice)", because: "a slice is rounded up to 128, and none may be empty"}
  - {that: bias == 0 || bias == 1, because: it is a switch}
buffers:
  column_bias: {type: f32, shape: [n], fill: zero}
cases:
  # The same machine code reads OCP fp8 on gfx950.
  - {when: has(mx), gemm: {a: fp8, b: fp8}}
  - when: bias
    buffers:
      column_bias: {type: f32, shape: [n], fill: random}
    epilogue: product + column_bias
  - {when: split_k > 1, zero: [d]}
grid: [n / tile_n * split_k, "cdiv(m, tile_m)"]
block: [256]
tile: {row: y * tile_m, col: x / split_k * tile_n, rows: tile_m, cols: tile_n}
args:
  C: d
  A: a
  B: b
  SA: scale_a
  SB: scale_b
  BIAS: column_bias
  M: m
  Ndim: n
  K: k
  PA: lda
  PB: ldb
  PC: ldd * 2
  KS: split_k
  scale_m: m
  scale_n: n / 128
  scale_k: k / 128
  pad: 0
