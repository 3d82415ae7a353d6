BenchmarkProblems:
  - - {OperationType: GEMM, DataType: z, TransposeA: True, ComplexConjugateA: True, Batched: False}
    - ForkParameters:
        - WorkGroup: [[8, 8, 2]]
        - WavefrontSize: [64]
        - Groups: [[{ThreadTile: [2, 2], DepthU: 8}, {ThreadTile: [4, 4], DepthU: 16}]]
      BenchmarkFinalParameters: [ProblemSizes: [Exact: [67108864, 32, 32], Exact: [32, 32, 32]]]
