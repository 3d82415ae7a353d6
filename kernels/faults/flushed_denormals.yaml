description: The f16 MFMA of gfx90a flushes denormals
code: flushed_denormals.hip
needs: [mfma]
params: {MENDED: 0}
buffers:
  a: {type: f16, shape: [16, 16], fill: 0.00000095367431640625}  # 2^-20
  b: {type: f16, shape: [16, 16], fill: 1024}
  d: {type: f32, shape: [16, 16], expect: 0.015625}
grid: [1]
block: [64]
args: [a, b, d]
