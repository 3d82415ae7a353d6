description: AITER's bf16 GEMMs for gfx942 and gfx950
match: ["*aiter*bf16gemm_*bf16_tn_{tile_m}x{tile_n}*"]
params: {split_k: 1, bias: 0}
assumed: [out_type]
let:
  can_split: 0
  can_add_bias: 1
  row_bytes: ldd * bits_d / 8
  # Workgroups go through bands of this many columns of tiles, each band row by row.
  band: columns
  columns: cdiv(n, tile_n)
  number: y * columns + x
  band_size: band * cdiv(m, tile_m)
  band_start: number / band_size * band
  band_width: min(band, columns - band_start)
gemm: {a: bf16, b: bf16, compute: f32, order: row, trans: NT, splits: split_k}
variants:
  - gemm: {d: bf16, partials: bf16}
  - gemm: {d: f32}
cases:
  - match: ["*shuffle*"]
    gemm: {layout_b: [col / 16, row / 8, col % 16, row % 8]}
  - {match: ["*_clean*"], let: {can_split: 1}}
  - {match: ["*bf16gemm_bf16_*"], let: {can_add_bias: 0, band: 32}}
  # The last slice of a tile must leave its semaphore ready for the next launch.
  - when: split_k > 1
    buffers:
      semaphores: {type: u32, shape: [1024], fill: zero, expect: 0}
require:
  - {that: k > 0 && k % 64 == 0, because: it takes 64 of k at a time}
  - {that: n % tile_n == 0, because: it has no edge along n}
  - {that: split_k == 1 || can_split, because: only the kernels named _clean split k}
  - {that: "split_k >= 1 && split_k <= min(16, k / 64)", because: "there are at most 16 slices, of 64 or more"}
  - that: can_split == 0 || cdiv(m, tile_m) * (n / tile_n) <= 1024
    because: each tile takes one of 1024 semaphores
  - {that: bias == 0 || bias == 1, because: it is a switch}
  - {that: bias == 0 || can_add_bias, because: the 256x256 kernels add no bias}
buffers:
  column_bias: {type: bf16, shape: [n], fill: random}
  semaphores: {type: u32, shape: [1024], fill: zero}
epilogue: "bias ? product + column_bias : product"
grid: [n / tile_n, "cdiv(m, tile_m)", split_k]
block: [256]
tile:
  row: number % band_size / band_width * tile_m
  col: (band_start + number % band_size % band_width) * tile_n
  rows: tile_m
  cols: tile_n
args:
  D: d
  C: 0
  A: a
  B: b
  alpha: 1.0
  beta: 0.0
  strideD0: row_bytes
  strideD1: 0
  strideC0: row_bytes
  strideC1: 0
  strideA0: lda * 2
  strideA1: 0
  strideB0: ldb * 2
  strideB1: 0
  Mdim: m
  Ndim: n
  Kdim: k
  splitk: split_k
  is_out_b16: bits_d == 16
  Bias: "bias ? column_bias : 0"
  add_bias: bias
  ptr_semaphore: semaphores
  pad: 0
