schema: 1
targets: [gfx942, "gfx90a:xnack-"]
kernels:
  - gfx942-f16-ragged.yaml
  - {launch: valu, name: mine, kernel: gemm, params: [{BM: [32, 64]}, {BN: {from: 32, to: 64, step: 32}}]}
params: {BK: 8}
type: f16
out_type: [f16, f32]
check: true
time: false
strict: true
validate_at: {m: 64, batch: 1}
problems:
  - [64, [32, 48], 16]
  - {m: {from: 64, to: 128, step: 64}, n: 96, k: 256, trans: NT, order: col, alpha: 2-1j, beta: 1, lda: 512, seed: 3, data: integer, batch: 2}
