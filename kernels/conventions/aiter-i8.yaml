description: AITER's int8 GEMMs for gfx942 and gfx950, with a scale for each row and each column
match: ["*aiter*I8gemm_bf16_perTokenI8_BpreShuffle_{tile_m}x{tile_n}*"]
params: {split_k: 1, bias: 0}
let: {slice: "cdiv(cdiv(k, max(split_k, 1)), 128) * 128"}
gemm:
  a: i8
  b: i8
  d: bf16
  compute: f32
  order: row
  trans: NT
  partials: bf16
  splits: split_k
  rounding: toward_zero
  layout_b: [col / 16, row / 16, col % 16, row % 16]
  scale_a: {type: f32, block: [1, k]}
  scale_b: {type: f32, block: [k, 1]}
require:
  - {that: k > 0 && k % 128 == 0, because: it takes 128 of k at a time}
  - {that: n % tile_n == 0, because: it has no edge along n}
  - {that: split_k == 1 || tile_n == 128, because: the 112x256 kernel does not split k}
  - {that: "split_k == cdiv(k, slice)", because: "a slice is rounded up to 128, and none may be empty"}
  - {that: bias == 0 || bias == 1, because: it is a switch}
buffers:
  column_bias: {type: f32, shape: [n], fill: zero}
cases:
  - when: bias
    buffers:
      column_bias: {type: f32, shape: [n], fill: random}
    epilogue: product + column_bias
  - {when: split_k > 1, zero: [d]}
grid: [n / tile_n * split_k, "cdiv(m, tile_m)"]
block: [256]
# The 112x256 kernel overwrites LDS that other waves have only just read, with no barrier between.
lockstep: tile_n == 256
tile: {row: y * tile_m, col: x / split_k * tile_n, rows: tile_m, cols: tile_n}
# Not by name, since the 112x256 kernel names no argument. It also declares 48 bytes that it never reads.
args: [d, {pad: 8}, a, {pad: 8}, b, {pad: 8}, scale_a, {pad: 8}, scale_b, {pad: 8}, column_bias, {pad: 8},
       {u32: m}, {pad: 12}, {u32: n}, {pad: 12}, {u32: k}, {pad: 12},
       {u32: lda}, {pad: 12}, {u32: ldb}, {pad: 12}, {u32: ldd * 2}, {pad: 12},
       {u32: split_k}, {pad: "tile_n == 256 ? 60 : 12"}]
