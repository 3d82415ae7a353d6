"""Small kernels that the tests share."""

import triton
import triton.language as tl


@triton.jit
def copy(source, result, count, source_step=1, result_step=1, BLOCK: tl.constexpr = 256):
    index = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(
        result + index * result_step, tl.load(source + index * source_step, index < count), index < count
    )


@triton.jit
def store(result, value):
    tl.store(result, value)
