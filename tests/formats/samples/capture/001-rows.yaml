# A launch on gfx942, saved by gfxsim exec --capture.
schema: 1
code: 001-rows/code.hsaco
kernel: "rows"
grid: [1, 2, 1]
block: [64, 1, 1]
lds: 0
args: [buffer0, buffer1, buffer2, {u32: 64}, {u32: 4}]
buffers:
  buffer0: {type: u8, shape: [4096], fill: 001-rows/buffer0.bin}
  buffer1: {type: u8, shape: [4096], fill: 001-rows/buffer1.bin}
  buffer2: {type: u8, shape: [4096], fill: 001-rows/buffer2.bin}
