# The WMMA kernel against Eigen, on every target that has it: gfxsim sweep kernels/sweeps/wmma_parity.yaml
# The instruction is 16 x 16 x 16, and the workgroup's tile 256 x 128 x 64.
targets: [gfx1100, gfx1201]
kernels: [wmma]
strict: true
time: false
problems:
  # Around one instruction.
  - {type: f16, m: [1, 15, 16, 17, 32], n: [1, 15, 16, 17, 32], k: [1, 15, 16, 17, 32]}
  # Around one tile, and into the next.
  - {type: f16, m: [255, 256, 257, 512], n: [127, 128, 129, 256], k: [63, 64, 65, 128, 200]}
  # Whole instructions, as the layers of a network have them.
  - {type: bf16, m: {from: 48, to: 336, step: 96}, n: {from: 48, to: 240, step: 64}, k: [48, 96, 160, 256]}
  # Primes.
  - {type: i8, trans: NT, m: [7, 61, 131, 263], n: [5, 67, 137, 269], k: [3, 71, 139, 277]}
  # Vectors and thin matrices.
  - {type: f16, trans: NT, m: [2, 3, 4, 8], n: [384, 1000, 2048], k: [24, 768]}
  - {type: f16, trans: TN, m: [384, 1000, 2048], n: [2, 3, 4, 8], k: [24, 768]}
  # No sums, and long ones.
  - {type: f16, m: [9, 64], n: [9, 64], k: [0, 1023, 4096]}
  # Alpha, beta and batches.
  - {type: f16, out_type: f32, trans: TT, alpha: 1.5, beta: -0.5, batch: 3, m: [33, 100, 260], n: [31, 100, 130], k: [40, 130]}
  # Padded matrices.
  - {type: bf16, lda: 301, ldb: 303, ldc: 305, ldd: 307, beta: 1, m: [50, 270], n: [70, 128, 290], k: [90, 192]}
