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


@triton.jit
def follow(table, result):
    tl.store(result, tl.load(tl.load(table).to(tl.pointer_type(tl.float32))))


@triton.jit
def loop(rounds, result):
    """Its time depends on its data."""
    total = 0.0
    for step in range(tl.load(rounds).to(tl.int32)):
        total = total * 0.5 + step
    tl.store(result, total)
