description: Problems of different sizes through pointer tables; --batch is the number of groups
code: grouped.hip
params: {BM: 64, BN: 64, BK: 1024 / bits_a, WAVES_M: 128 / wave_size, WAVES_N: 2}
let:  # of group i: the first is the whole problem, and the others shrink
  group_m: m - m * i / batch
  group_n: n - n * (i % 3) / 4
  group_k: k - k * (i % 2) / 3
gemm: {trans: any, order: any, groups: {m: group_m, n: group_n, k: group_k}}
buffers:
  table_a: {type: u64, shape: [batch], fill: a + i * stride_a * bits_a / 8}
  table_b: {type: u64, shape: [batch], fill: b + i * stride_b * bits_b / 8}
  table_c: {type: u64, shape: [batch], fill: c + i * stride_c * bits_d / 8}
  table_d: {type: u64, shape: [batch], fill: d + i * stride_d * bits_d / 8}
  table_m: {type: i64, shape: [batch], fill: group_m}
  table_n: {type: i64, shape: [batch], fill: group_n}
  table_k: {type: i64, shape: [batch], fill: group_k}
grid: ["cdiv(n, BN)", "cdiv(m, BM)", batch]
block: [WAVES_M * WAVES_N * wave_size]
tile: {batch: z, row: y * BM, col: x * BN, rows: BM, cols: BN}
args: [[table_a, table_b, table_c, table_d, table_m, table_n, table_k], lda, ldb, ldc, ldd, alpha, beta]
variants:
  - {gemm: {a: f16, d: f16}}
  - {gemm: {a: f16, d: f32}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: f32, d: f32}}
  - {gemm: {a: f64, d: f64}}
  - {gemm: {a: i8, d: i32}}
