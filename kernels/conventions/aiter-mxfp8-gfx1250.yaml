description: AITER's persistent GEMMs of MXFP8 by MXFP8 or MXFP4 for gfx1250
match: ["*aiter*f8gemm_bf16_mxfp8fp*_ABpreShuffle_{tile_m}x{tile_n}_{cluster_x}x{cluster_y}_ps*"]
params: {split_k: 1, bias: 0}
let:
  b_run: 128 / bits_b
  # They fetch up to 640 of k however short k is, so each input ends with groups of padding.
  spare: 639 / k
gemm:
  a: mxfp8
  b: mxfp8
  d: bf16
  compute: f32
  order: row
  trans: NT
  layout_a: [row / 2 % (m / 2 + spare), col / 128, row % 2, col % 128]
  layout_b: [col / 16 % (n / 16 + spare), row / b_run, col % 16, row % b_run]
  scale_a: {layout: ["row / 32 % (cdiv(m, 32) + spare)", col / 4, row % 32, col % 4]}
  scale_b: {layout: [col / 32 % (n / 32 + spare), row / 4, col % 32, row % 4]}
cases:
  - {match: ["*_mxfp8fp4_*"], gemm: {b: mxfp4}}
require:
  - {that: n > 0 && n % (tile_n * cluster_x) == 0, because: the tiles along n must fill whole clusters}
  - {that: "m > 0 && cdiv(m, tile_m) % cluster_y == 0", because: the tiles along m must fill whole clusters}
  - {that: m % 2 == 0, because: a is stored in pairs of rows}
  - {that: k > 0 && k % 128 == 0, because: it takes 128 of k at a time}
  - {that: split_k == 1, because: these kernels do not split k}
  - {that: bias == 0, because: these kernels add no bias}
grid: [256 / cluster_y, cluster_y]
cluster: [cluster_x, cluster_y]
block: [128]
args: [d, a, b, scale_a, scale_b, n * 2, k, k * bits_b / 8, k / 32, k / 32, m, n, k, 1]
