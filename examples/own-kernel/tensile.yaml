# A Tensile benchmark config: two tiles of an f16 GEMM on MFMA.
BenchmarkProblems:
  - - {OperationType: GEMM, DataType: h, HighPrecisionAccumulate: True, TransposeA: False, TransposeB: True}
    - ForkParameters:
        - MatrixInstruction:
            - [16, 16, 16, 1, 1, 1, 1, 2, 2]
            - [32, 32, 8, 1, 1, 1, 1, 2, 2]
        - DepthU: [32]
      BenchmarkFinalParameters:
        - ProblemSizes:
            - Exact: [128, 128, 64]
LibraryLogic:
  ArchitectureName: gfx942
