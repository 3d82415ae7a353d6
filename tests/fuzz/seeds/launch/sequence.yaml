code: gfx942-f16-ragged.hsaco
gemm: {a: f16, d: f16, layout_b: [col, row]}
zero: [d]
block: [64]
lds: 2048
args: [a, b, d, [m], n, k, lda, ldb, ldd, {u64: 0}, {u64: 0}]
launches:
  - {when: k > 64, grid: [1], lockstep: 1}
  - {grid: [1, 1, 1], tile: {batch: z, row: y * 32, col: x * 32, rows: 32, cols: 32}}
variants:
  - {when: k > 64, gemm: {a: mxfp8, d: f32, sparse: a}}
  - {gemm: {trans: TT, order: any}}
