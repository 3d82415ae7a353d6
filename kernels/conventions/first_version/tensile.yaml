# How gfxsim 0.1.0 called these kernels. A record that it made holds a hash of that call, so this must not change.
description: Assembly GEMM kernels from Tensile (rocBLAS) and TensileLite (hipBLASLt)
match: "Cijk_A*_MT{MacroTile0}x{MacroTile1}x{DepthU}_*"
gemm: {order: col}

# The types follow B's indices in the name. `words` is the size of the compute type, and `converts` says
# that D has another.
variants:
  - {match: ["*k_HB_*"], gemm: {a: f16, d: f16, compute: f16}}
  - {match: ["*k_HHS_BH_*"], gemm: {a: f16, d: f16}, let: {converts: 1}}
  - {match: ["*k_HSS_BH_*"], gemm: {a: f16, d: f32}}
  - {match: ["*k_BBS_BH_*"], gemm: {a: bf16, d: bf16}, let: {converts: 1}}
  - {match: ["*k_BSS_BH_*"], gemm: {a: bf16, d: f32}}
  - {match: ["*k_SB_MX_*", "*k_S_MX_B_*"], gemm: {a: xf32, d: f32}}
  - {match: ["*k_SB_*"], gemm: {a: f32, d: f32}}
  - {match: ["*k_DB_*"], gemm: {a: f64, d: f64}, let: {words: 2}}
  - {match: ["*k_CB_*", "*kC_CB_*"], gemm: {a: c32, d: c32}, let: {words: 2}}
  - {match: ["*k_ZB_*", "*kC_ZB_*"], gemm: {a: c64, d: c64}, let: {words: 4}}
  - {match: ["*k_I8II_BH_*"], gemm: {a: i8, d: i32}}
  - {match: ["*k_F8SS_BH_*"], when: has(fp8_fnuz), gemm: {a: fp8_fnuz, d: f32}}
  - {match: ["*k_F8SS_BH_*"], gemm: {a: fp8, d: f32}}
  - {match: ["*k_F8HS_BH_*"], when: has(fp8_fnuz), gemm: {a: fp8_fnuz, d: f16}, let: {converts: 1}}
  - {match: ["*k_F8HS_BH_*"], gemm: {a: fp8, d: f16}, let: {converts: 1}}
  - {match: ["*k_F8BS_BH_*"], when: has(fp8_fnuz), gemm: {a: fp8_fnuz, d: bf16}, let: {converts: 1}}
  - {match: ["*k_F8BS_BH_*"], gemm: {a: fp8, d: bf16}, let: {converts: 1}}

# A name spells out only the parameters that vary within its library.
from_name:
  - "*_WGM{WorkGroupMapping}*"
  - "*_GSU{GlobalSplitU}*"
  - "*_SU{StaggerU}*"
  - "*_SUS{StaggerUStride}*"
  - "*_AF0EM{AssertFree0ElementMultiple}*"
  - "*_AF1EM{AssertFree1ElementMultiple}*"
  - "*_AFEM{AssertFree0ElementMultiple}_AFEM{AssertFree1ElementMultiple}*"
  - "*_ASEM{AssertSummationElementMultiple}*"
  - "*_GLVWA{GlobalLoadVectorWidthA}*"
  - "*_GLVWB{GlobalLoadVectorWidthB}*"
  - "*_GRVWA{GlobalReadVectorWidthA}*"
  - "*_GRVWB{GlobalReadVectorWidthB}*"

params:
  WorkGroupMapping: "lite || has_argument(NumFullBlocks) ? 8 : 1"
  GlobalSplitU: 1
  GlobalSplitUAlgorithm: SingleBuffer
  StaggerU: 32
  StaggerUStride: 256
  AssertFree0ElementMultiple: 1
  AssertFree1ElementMultiple: 1
  AssertSummationElementMultiple: 1
  GlobalLoadVectorWidthA: 1
  GlobalLoadVectorWidthB: 1
  GlobalReadVectorWidthA: 1
  GlobalReadVectorWidthB: 1
  PersistentWorkgroups: compute_units

require:
  - m % AssertFree0ElementMultiple == 0
  - n % AssertFree1ElementMultiple == 0
  - k % AssertSummationElementMultiple == 0
  - that: trans_a || m >= max(GlobalLoadVectorWidthA, GlobalReadVectorWidthA)
    because: at an edge it moves its loads of A back by one vector
  - that: "!trans_b || n >= max(GlobalLoadVectorWidthB, GlobalReadVectorWidthB)"
    because: at an edge it moves its loads of B back by one vector
  - GlobalSplitU >= 1 || stream_k

let:
  SingleBuffer: 0
  MultipleBuffer: 1
  MultipleBufferSingleKernel: 2
  words: 1
  converts: 0
  rectifies: 0
  lite: has_argument(numWG)
  stream_k: has_argument(ItersPerTile)
  persistent: stream_k || has_argument(GridNumWorkGroups0)
  tiles0: cdiv(m, MacroTile0)
  tiles1: cdiv(n, MacroTile1)
  tiles: tiles0 * tiles1 * batch
  splits: "stream_k ? 1 : GlobalSplitU"

  # Where the kernel's result goes, and where it finds its operands.
  to_d: d
  to_c: c
  to_a: a
  to_b: b
  to_bias: 0
  to_ldd: ldd
  to_ldc: ldc
  to_stride_d: stride_d
  to_stride_c: stride_c
  parts: "GlobalSplitUAlgorithm == SingleBuffer ? 1 : splits"
  uses_workspace: splits > 1 && (converts || parts > 1)

  # Workgroups go through the tiles in bands, each |WorkGroupMapping| tiles wide.
  band: max(abs(WorkGroupMapping), 1)
  across: "WorkGroupMapping < 0 ? tiles0 : tiles1"
  along: "WorkGroupMapping < 0 ? tiles1 : tiles0"
  last_band: "across % band != 0 ? across % band : band"
  flat: lite && !has(ids_in_trap_registers)
  id0: "flat ? x % tiles0 : x"
  id1: "(flat ? x / tiles0 % (tiles1 * splits) : y) / splits"
  id_across: "WorkGroupMapping < 0 ? id0 : id1"
  serial: "(WorkGroupMapping < 0 ? id1 : id0) + id_across % band * along"
  width: "id_across / band < across / band ? band : last_band"
  tile_across: id_across / band * band + serial % width
  tile_along: serial / width
  # Tensile asks for the arguments of a negative mapping, but generates no code for it.
  tile0: "WorkGroupMapping >= 0 ? tile_along : lite ? tile_across : id0"
  tile1: "WorkGroupMapping >= 0 ? tile_across : lite ? tile_along : id1"

  stagger_shift: log2(2 * cdiv(StaggerUStride * 8, DepthU * bits_a) - 1)
  iterations: cdiv(k, DepthU)
  shared_tiles: "tiles % grid0 == 0 ? grid0 : min(grid0 + tiles % grid0, tiles)"
  grid0: >-
    stream_k ? PersistentWorkgroups : persistent ? min(PersistentWorkgroups, tiles0 * tiles1) :
    flat ? tiles * splits : tiles0
  grid1: "persistent || flat ? 1 : tiles1 * splits"
  grid2: "stream_k || flat ? 1 : batch"

  # A kernel divides by D as (high word of x * magic, + x) >> shift, where shift = ceil(log2(D)).
  tiles0_shift: log2(2 * tiles0 - 1)
  matrix_shift: log2(2 * tiles0 * tiles1 - 1)
  iterations_shift: log2(2 * iterations - 1)

grid: [grid0, grid1, grid2]
block: [max_block]
args:
  # Tensile
  Tensor2dSizeA: "max(trans_a ? k + lda * (m - 1) : m + lda * (k - 1), 0)"
  Tensor2dSizeB: "max(trans_b ? n + ldb * (k - 1) : k + ldb * (n - 1), 0)"
  AddressD: to_d
  AddressC: to_c
  AddressA: to_a
  AddressB: to_b
  OffsetD: 0
  OffsetC: 0
  OffsetA: 0
  OffsetB: 0
  Alpha: {repeat: alpha}
  Beta: {repeat: beta}
  StridesD: [to_ldd, to_stride_d & 0xffffffff]
  StridesC: [to_ldc, to_stride_c & 0xffffffff]
  StridesA: [lda, stride_a & 0xffffffff]
  StridesB: [ldb, stride_b & 0xffffffff]
  SizesFree: [m, n, batch]
  SizesSum: k
  OrigStaggerUIter: max(min(StaggerU, 1 << log2(k / DepthU / splits >> stagger_shift)) - 1, 0)
  NumWorkGroups0: tiles0
  NumWorkGroups1: tiles1
  NumFullBlocks: across / band
  WgmRemainder1: last_band
  MagicNumberWgmRemainder1: (1 << 31) / last_band + 1
  GridNumWorkGroups0: grid0

  # TensileLite
  Gemm info: 1
  kernel info0: splits | (StaggerU & 0xff | stagger_shift << 8) << 16
  kernel info1: WorkGroupMapping & 0xffff | 1 << 16
  numWG: grid0
  SizesFree0: m
  SizesFree1: n
  SizesFree2: batch
  SizesSum0: k
  D: to_d
  C: to_c
  A: to_a
  B: to_b
  strideD0: to_ldd
  strideD1: to_stride_d & 0xffffffff
  strideC0: to_ldc
  strideC1: to_stride_c & 0xffffffff
  strideA0: lda
  strideA1: stride_a & 0xffffffff
  strideB0: ldb
  strideB1: stride_b & 0xffffffff
  alpha: {repeat: alpha}
  beta: {repeat: beta}
  AddressScaleA: ones
  AddressScaleB: ones
  AddressScaleC: ones
  AddressScaleD: ones
  AddressScaleAlphaVec: ones
  bias: bias
  biasType: 0
  StrideBias: 0
  activationAlpha: 0
  activationBeta: 0
  activationType: "rectifies ? 5 : 0"
  dstD: d
  Synchronizer: counters
  GSUSync: 0

  # Stream-K, in both
  AddressWS: partial_tiles
  AddressFlags: flags
  MagicNumberProblemNumGroupTiles0: cdiv((1 << tiles0_shift) - tiles0 << 32, max(tiles0, 1))
  MagicShiftProblemNumGroupTiles0: 1 << 31 | tiles0_shift
  MagicNumProblemNumGroupTiles0By1: cdiv((1 << matrix_shift) - tiles0 * tiles1 << 32, max(tiles0 * tiles1, 1))
  MagicShiftProblemNumGroupTiles0By1: 1 << 31 | matrix_shift
  ItersPerTile: iterations
  MagicNumberItersPerTile: cdiv((1 << iterations_shift) - iterations << 32, max(iterations, 1))
  MagicShiftItersPerTile: 1 << 31 | iterations_shift
  TotalIters: tiles * iterations
  SKItersPerWG: "has_argument(skGrid) ? shared_tiles * iterations / grid0 : cdiv(tiles * iterations, grid0)"
  skGrid: grid0
  skTiles: shared_tiles
  skExtraIters: shared_tiles * iterations % grid0

cases:
  - {match: "Cijk_Ailk_Bljk_*", gemm: {trans: NN}}
  - {match: "Cijk_Ailk_Bjlk_*", gemm: {trans: NT}}
  - {match: "Cijk_Ailk_BjlkC_*", gemm: {trans: NC}}
  - {match: "Cijk_Alik_Bljk_*", gemm: {trans: TN}}
  - {match: "Cijk_Alik_Bjlk_*", gemm: {trans: TT}}
  - {match: "Cijk_Alik_BjlkC_*", gemm: {trans: TC}}
  - {match: "Cijk_AlikC_Bljk_*", gemm: {trans: CN}}
  - {match: "Cijk_AlikC_Bjlk_*", gemm: {trans: CT}}
  - {match: "Cijk_AlikC_BjlkC_*", gemm: {trans: CC}}

  - when: lite
    params: {GlobalSplitUAlgorithm: MultipleBuffer}
  - match: ["*_GSUAMB_*", "*_GSUAMB"]
    params: {GlobalSplitUAlgorithm: MultipleBuffer}
  - when: has_argument(Synchronizer)
    params: {GlobalSplitUAlgorithm: MultipleBufferSingleKernel}
    buffers:
      counters: {type: i32, shape: [tiles * max_block], fill: zero}
  - match: ["*_GSUASB_*", "*_GSUASB"]
    params: {GlobalSplitUAlgorithm: SingleBuffer}

  # TensileLite takes the mapping and the split as arguments. Tensile builds them into the code.
  - when: "!lite"
    assumed: [AssertFree0ElementMultiple, AssertFree1ElementMultiple, AssertSummationElementMultiple]
  - when: "!lite && !persistent"
    assumed: [GlobalSplitU]
  - when: has_argument(NumFullBlocks)
    assumed: [WorkGroupMapping]
  - when: "!lite && splits > 1"
    assumed: [GlobalSplitUAlgorithm]

  - when: batch > 1
    require:
      - that: max(stride_a, stride_b, stride_c, stride_d) < 1 << 32
        because: its batch strides have 32 bits

  - when: "!persistent"
    tile: &tile
      batch: "flat ? x / (tiles0 * tiles1 * splits) : z"
      row: tile0 * MacroTile0
      col: tile1 * MacroTile1
      rows: MacroTile0
      cols: MacroTile1

  - match: "*_GB_*MT*"
    buffers:
      each_a: {type: u64, shape: [batch], fill: a + i * stride_a * bits_a / 8}
      each_b: {type: u64, shape: [batch], fill: b + i * stride_b * bits_b / 8}
      each_c: {type: u64, shape: [batch], fill: c + i * stride_c * bits_d / 8}
      each_d: {type: u64, shape: [batch], fill: d + i * stride_d * bits_d / 8}
    let: {to_a: each_a, to_b: each_b, to_c: each_c, to_d: each_d}

  - when: has_argument(AddressScaleAlphaVec) || has_argument(AddressScaleA) || has_argument(AddressScaleC)
    buffers:
      ones: {type: f32, shape: ["max(m, n)"], fill: 1}
  - match: "*_I8II_*_SAV_*"
    buffers:
      ones: {type: i32, shape: ["max(m, n)"], fill: 1}
  - when: has_argument(activationType)
    params: {Relu: 0}
    let: {rectifies: Relu}
    epilogue: "rectifies ? relu(product) : product"
  - when: has_argument(bias)
    buffers:
      bias: {type: f32, shape: [m, 1], fill: random}
    let: {to_bias: bias}
    epilogue: "rectifies ? relu(product + bias) : product + bias"

  - match: ["*_ABS*_MT*", "*RELU*_MT*", "*GELU*_MT*", "*_SIGMOID*_MT*", "*_SILU*_MT*", "*_TANH*_MT*",
            "*_BiasH_*", "*_BiasB_*", "*_BiasHB_*"]
    require:
      - {that: 0, because: a built-in activation or a bias that cannot be f32 needs its own launch file}

  - when: has_argument(AddressWS)
    buffers:
      partial_tiles: {type: f32, shape: [grid0 * MacroTile0 * MacroTile1 * words]}
      flags: {type: i32, shape: [grid0], fill: zero}

  # These kernels add to D with atomics, so it must hold beta * C first.
  - when: (splits > 1 && !uses_workspace) || (stream_k && !has_argument(AddressWS))
    launches:
      - code: tensile_combine.hip
        grid: &each_element ["cdiv(m, 64)", n, batch]
        block: [64]
        args: [d, ldd, stride_d, c, ldc, stride_c, 0, 0, 0, m, n, batch, alpha, beta, 0, 0]
      - {when: "!persistent", tile: *tile}
      - {when: persistent}

  # With one buffer the kernel adds alpha times its sums to it. With many it stores them as they are.
  - when: uses_workspace
    buffers:
      workspace: {type: f32, shape: [parts * batch * m * n * words], fill: zero}
    let: {to_d: workspace, to_c: workspace, to_ldd: m, to_ldc: m, to_stride_d: m * n, to_stride_c: m * n}
  - when: uses_workspace && has_argument(Synchronizer)
    let: {to_c: c, to_ldd: ldd, to_ldc: ldc}
    require:
      - that: ldc == m && ldd == m
        because: it adds up the parts itself, and takes the workspace's strides for C and D too
  - when: uses_workspace && !has_argument(Synchronizer)
    launches:
      - {tile: *tile}
      - code: tensile_combine.hip
        grid: *each_element
        block: [64]
        args: [d, ldd, stride_d, c, ldc, stride_c, workspace, parts, parts > 1, m, n, batch, alpha, beta,
               to_bias, rectifies]
