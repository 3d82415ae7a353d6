description: AITER's MXFP4 GEMMs for gfx950
match: ["*aiter*f4gemm_bf16_per1x32Fp4_*preShuffle_{tile_m}x{tile_n}*"]
params: {split_k: 1, bias: 0}
let:
  can_split: 0
  m_step: 1
  n_step: 32
  slice: cdiv(k / split_k, 256) * 256
  # Workgroups go through bands of this many columns of tiles, each band row by row.
  band: 32
  columns: cdiv(n, tile_n)
  number: y * columns + x
  band_size: band * cdiv(m, tile_m)
  band_start: number / band_size * band
  band_width: min(band, columns - band_start)
  tile_row: number % band_size / band_width
  tile_col: band_start + number % band_size % band_width
gemm:
  a: mxfp4
  b: mxfp4
  d: bf16
  compute: f32
  order: row
  trans: NT
  partials: bf16
  splits: split_k
  # Scales are padded to 256 rows of a, and to 256 columns of b.
  scale_a:
    layout: [row / 256, row / 32 % 8, col / 8, col % 4, row % 16, col / 4 % 2, row / 16 % 2]
  scale_b:
    layout: [col / 256, col / 32 % 8, row / 8, row % 4, col % 16, row / 4 % 2, col / 16 % 2]
cases:
  - match: ["*_BpreShuffle_*"]
    gemm: {layout_b: [col / 16, row / 32, col % 16, row % 32]}
  - {match: ["*_BpreShuffle_256x256*", "*_BpreShuffle_128x512*"], let: {can_split: 1}}
  - {match: ["*_128x512*", "*_192x256*", "*_224x256*", "*_256x256*"], let: {n_step: tile_n}}
  - {match: ["*_noBpreShuffle_*"], let: {m_step: tile_m}}
  - {match: ["*_noBpreShuffle_*", "*_128x512*"], let: {band: columns}}
  # These go through the whole blocks of 8 by 32 tiles, then what is to their right, then the rows below.
  - match: ["*_192x256*", "*_224x256*"]
    let:
      blocked_rows: m / (8 * tile_m) * 8
      across: columns / 32
      rest: number - blocked_rows * across * 32
      tile_row: >-
        y >= blocked_rows ? y : rest < 0 ? number / 256 / across * 8 + number / 32 % 8 : rest / (columns % 32)
      tile_col: >-
        y >= blocked_rows ? x : rest < 0 ? number / 256 % across * 32 + number % 32
        : across * 32 + rest % (columns % 32)
  # It fetches the second 256 of k even where there is none, so b gets a column of padding.
  - match: ["*_noBpreShuffle_*"]
    when: k == 256
    gemm: {layout_b: [col % (n + 1), row]}
  - {when: split_k > 1, zero: [d]}
require:
  - {that: k > 0 && k % 256 == 0, because: it takes 256 of k at a time}
  - {that: m % m_step == 0, because: it stores rows in groups of that many}
  - {that: n % n_step == 0, because: it stores columns in groups of that many}
  - {that: m_step == 1 || ldd % 2 == 0, because: it stores pairs of elements}
  - {that: split_k == 1 || can_split, because: only the shuffled 256x256 and 128x512 kernels split k}
  - {that: split_k >= 1 && (split_k & (split_k - 1)) == 0, because: the kernel takes its logarithm}
  - {that: k % split_k == 0, because: the slices are equal before they are rounded up to 256}
  - {that: bias == 0, because: these kernels add no bias}
grid: ["cdiv(n, tile_n)", "cdiv(m, tile_m)", "cdiv(k, slice)"]
block: [256]
tile: {row: tile_row * tile_m, col: tile_col * tile_n, rows: tile_m, cols: tile_n}
args:
  D: d
  C: 0
  A: a
  B: b
  alpha: 1.0
  beta: 0.0
  strideD0: 0
  strideD1: 0
  strideC0: ldd
  strideC1: 0
  strideA0: lda
  strideA1: 0
  strideB0: ldb
  strideB1: 0
  Mdim: m
  Ndim: n
  Kdim: k
  ScaleA: scale_a
  ScaleB: scale_b
  strideScaleA0: k / 32
  strideScaleA1: 0
  strideScaleB0: k / 32
  strideScaleB1: 0
  log2_k_split: log2(split_k)
  pad: 0
