description: AITER's persistent MXFP4 and NVFP4 GEMMs for gfx1250
match: ["*aiter*f4gemm_*fp4_ABpreShuffle_256x256_4x4_ps*"]
params: {split_k: 1, bias: 0}
let: {d_bytes: n * bits_d / 8, scale_bytes: k / 32}
gemm:
  a: mxfp4
  b: mxfp4
  d: bf16
  compute: f32
  order: row
  trans: NT
  layout_a: [row / 16, col / 32, row % 16, col % 32]
  layout_b: [col / 16, row / 32, col % 16, row % 32]
cases:
  - match: ["*_mxfp4_*_psE"]
    gemm:
      scale_a: {layout: [row / 32, col / 4, row % 32, col % 4]}
      scale_b: {layout: [col / 32, row / 4, col % 32, row % 4]}
  - match: ["*_nvfp4_*"]
    params: {global_scale_a: 1, global_scale_b: 1}
    let: {scale_bytes: k / 16}
    gemm:
      a: nvfp4
      b: nvfp4
      scale_a: {layout: [row / 32, col / 8, row % 32, col % 8]}
      scale_b: {layout: [col / 32, row / 8, col % 32, row % 8]}
    epilogue: product * (global_scale_a * global_scale_b)
  - match: ["*f4gemm_fp8_*"]
    gemm:
      d: fp8
      scale_d: {type: e8m0, block: [1, 128], layout: [row / 64, col, row % 16, row / 16 % 4]}
  # The arguments end with the logarithms of the grid of clusters, and then the output's scales.
  - match: ["*f4gemm_bf16_mxfp4_*"]
    args: [d, a, b, scale_a, scale_b, d_bytes, k / 2, k / 2, scale_bytes, scale_bytes, m, n, k, 2, 2]
  - match: ["*f4gemm_fp8_mxfp4_*"]
    args: [d, a, b, scale_a, scale_b, d_bytes, k / 2, k / 2, scale_bytes, scale_bytes, m, n, k, 2, 2,
           scale_d & 0xffffffff, scale_d >> 32]
  - match: ["*f4gemm_bf16_nvfp4_*"]
    args: [d, a, b, scale_a, scale_b, d_bytes, k / 2, k / 2, scale_bytes, scale_bytes, m, n, k,
           {f32: global_scale_a}, {f32: global_scale_b}, 2, 2]
  - match: ["*f4gemm_fp8_nvfp4_*"]
    args: [d, a, b, scale_a, scale_b, d_bytes, k / 2, k / 2, scale_bytes, scale_bytes, m, n, k,
           {f32: global_scale_a}, {f32: global_scale_b}, 2, 2, scale_d]
  - match: ["*f4gemm_fp4_mxfp4_*_noscale*"]
    # It fetches 1024 of k however short k is, so a and b end with groups of padding.
    let: {spare: 1023 / k}
    gemm:
      a: fp4
      b: fp4
      d: fp4
      layout_a: [row / 16 % (m / 16 + spare), col / 32, row % 16, col % 32]
      layout_b: [col / 16 % (n / 16 + spare), row / 32, col % 16, row % 32]
    args: [d, a, b, 0, 0, d_bytes, k / 2, k / 2, scale_bytes, scale_bytes, m, n, k, 2, 2]
require:
  - {that: m > 0 && m % 1024 == 0 && n > 0 && n % 1024 == 0, because: a cluster makes 1024 by 1024}
  - {that: k > 0 && k % 256 == 0, because: it takes 256 of k at a time}
  - {that: split_k == 1, because: these kernels do not split k}
  - {that: bias == 0, because: these kernels add no bias}
grid: [16, 16]
cluster: [4, 4]
block: [128]
