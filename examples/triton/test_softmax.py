"""A softmax over rows, in place."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def softmax(source, result, row_stride, length, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    offsets = tl.program_id(0) * row_stride + columns
    values = tl.load(source + offsets, columns < length, -float("inf"))
    weights = tl.exp(values - tl.max(values))
    tl.store(result + offsets, weights / tl.sum(weights), columns < length)


def test_softmax(simulator):
    x = np.random.default_rng(2).normal(0, 4, (37, 781)).astype(np.float32)
    weights = np.exp(x.astype(float))
    softmax[(37,)](x, x, 781, 781, BLOCK=1024)
    np.testing.assert_allclose(x, weights / weights.sum(axis=1, keepdims=True), rtol=2e-5)
