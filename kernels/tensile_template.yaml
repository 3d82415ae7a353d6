description: Shaped by Tensile's solution parameters, for gfxsim sweep; column-major
code: tensile_template.hip
kernel: gemm_tensile_template
gemm: {trans: any, order: col}

# These are the values that Tensile derives, and sweep derives them likewise. With a matrix instruction, the
# subgroup counts waves and the thread tile counts instructions.
params:
  SubGroup0: 16
  SubGroup1: 16
  LocalSplitU: 1
  ThreadTile0: 4
  ThreadTile1: 4
  DepthU: 16
  VectorWidth: 1
  MatrixInstM: 0
  MatrixInstK: 1
  MatrixInstB: 1
  MatrixInstBM: 1
  MatrixBuiltin: none
  GlobalLoadVectorWidthA: 1
  GlobalLoadVectorWidthB: 1
  BufferLoad: 1
  BufferStore: 1
  EdgeType: 2               # None, Branch, ShiftPtr
  LoopTail: 1
  PrefetchGlobalRead: 1
  TransposeLDS: 0
  LdsPadA: 0
  LdsPadB: 0
  WorkGroupMapping: 8
  GlobalSplitU: 1
  GlobalSplitUAlgorithm: 0  # SingleBuffer, MultipleBuffer
  AssertFree0ElementMultiple: 1
  AssertFree1ElementMultiple: 1
  AssertSummationElementMultiple: 1
  HighPrecisionAccumulate: 1
  WavefrontSize: "has(wave64) ? 64 : 32"

let:
  rows: "SubGroup0 * ThreadTile0 * (MatrixInstM ? MatrixInstM * MatrixInstBM : 1)"
  cols: "SubGroup1 * ThreadTile1 * (MatrixInstM ? MatrixInstM * MatrixInstB / MatrixInstBM : 1)"
  tiles0: cdiv(m, rows)
  tiles1: cdiv(n, cols)
  band: max(abs(WorkGroupMapping), 1)
  across: "WorkGroupMapping < 0 ? x : y / GlobalSplitU"
  first: across / band * band
  width: "min((WorkGroupMapping < 0 ? tiles0 : tiles1) - first, band)"
  serial: "WorkGroupMapping < 0 ? y / GlobalSplitU + across % band * tiles1 : x + across % band * tiles0"
  partial_sums: "batch * (GlobalSplitUAlgorithm ? GlobalSplitU : 1) * m * n"
  to_workspace: 0
  words: 1

grid: [tiles0, tiles1 * GlobalSplitU, batch]
block: [max_block]
tile: &tile
  batch: z
  row: "(WorkGroupMapping < 0 ? first + serial % width : serial / width) * rows"
  col: "(WorkGroupMapping < 0 ? serial / width : first + serial % width) * cols"
  rows: rows
  cols: cols
args:
  - [a, b, c, d, to_workspace, m, n, k, lda, ldb, ldc, ldd, stride_a, stride_b, stride_c, stride_d]
  - alpha
  - beta

cases:
  - {when: WavefrontSize == 32, needs: [wave32]}
  - {when: WavefrontSize == 64, needs: [wave64]}
  - when: GlobalSplitU > 1
    buffers:
      workspace: {type: f32, shape: [partial_sums * words], fill: zero}
    let: {to_workspace: workspace}
    launches:
      - {tile: *tile}
      - {kernel: add_splits, tile: *tile}

variants:
  - {gemm: {a: f16, d: f16}, when: HighPrecisionAccumulate}
  - {gemm: {a: f16, d: f16, compute: f16}}
  - {gemm: {a: f16, d: f32}}
  - {gemm: {a: bf16, d: bf16}}
  - {gemm: {a: bf16, d: f32}}
  - {gemm: {a: f32, d: f32}}
  - {gemm: {a: f64, d: f64}, let: {words: 2}}
  - {gemm: {a: c32, d: c32}, let: {words: 2}}
  - {gemm: {a: c64, d: c64}, let: {words: 4}}
  - {gemm: {a: i8, d: i32}}
  - {gemm: {a: xf32, d: f32}, when: MatrixInstM, needs: [xf32]}
  - {gemm: {a: fp8, d: f32}, when: MatrixInstM, needs: [fp8_ocp]}
  - {gemm: {a: fp8, d: f16}, when: MatrixInstM, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: f32}, when: MatrixInstM, needs: [fp8_ocp]}
  - {gemm: {a: bf8, d: f16}, when: MatrixInstM, needs: [fp8_ocp]}
  - {gemm: {a: fp8_fnuz, d: f32}, when: MatrixInstM, needs: [fp8_fnuz]}
  - {gemm: {a: fp8_fnuz, d: f16}, when: MatrixInstM, needs: [fp8_fnuz]}
  - {gemm: {a: bf8_fnuz, d: f32}, when: MatrixInstM, needs: [fp8_fnuz]}
  - {gemm: {a: bf8_fnuz, d: f16}, when: MatrixInstM, needs: [fp8_fnuz]}
