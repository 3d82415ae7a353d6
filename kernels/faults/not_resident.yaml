description: A barrier across more workgroups than the device holds
code: not_resident.hip
needs: [mfma]
gemm: {a: f32, d: f32}
buffers:
  arrived: {type: u32, shape: [1], fill: zero}
require: [{that: "!has(mx)", because: it counts on 64 KiB of LDS in a compute unit}]
grid: [compute_units + 1]
block: [64]
lds: 65536
args: [a, b, d, m, n, k, arrived]
