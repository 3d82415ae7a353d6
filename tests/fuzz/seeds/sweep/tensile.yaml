GlobalParameters: {NumElementsToValidate: -1, DataInitTypeAlpha: 1, DataInitTypeBeta: 0}
BenchmarkProblems:
  - - {OperationType: GEMM, DataType: h, DestDataType: h, HighPrecisionAccumulate: True, TransposeA: True, TransposeB: False, UseBeta: True, Batched: True}
    - BenchmarkCommonParameters: [KernelLanguage: [Assembly], EdgeType: [ShiftPtr], BufferLoad: [True]]
      ForkParameters:
        - MatrixInstruction: [[16, 16, 16, 1, 1, 2, 2, 2, 2], [32, 32, 8, 1]]
        - WorkGroup: [[16, 16, 1]]
        - ThreadTile: [[2, 32]]
        - DepthU: [16, -1]
        - GlobalSplitU: [1, 2]
        - VectorWidth: [-1]
        - GlobalReadVectorWidth: [2]
        - WorkGroupMapping: [8]
        - PrefetchGlobalRead: [1]
        - LdsPadA: [4]
        - AssertSummationElementMultiple: [2]
        - AssertFree0ElementMultiple: [1]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [64, 64, 1, 64]
            - Exact: [8, 9, 1, 10, 11, 12, 13, 12]
            - Exact: {sizes: [4, 4, 1, 4], stridesB: [1, 7, -1]}
            - Range: [[16, 16, 8, 64], 0, [1], [5, 6]]
