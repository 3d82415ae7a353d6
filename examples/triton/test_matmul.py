"""A matmul on ragged sizes and transposed views."""

import numpy as np
import pytest
import triton
import triton.language as tl


@triton.jit
def matmul(a, b, c, m, n, k, a_down, a_across, b_down, b_across, c_down, c_across, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    sums = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, BLOCK):
        depth = start + tl.arange(0, BLOCK)
        left = tl.load(a + rows * a_down + depth[None, :] * a_across, (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(
            b + depth[:, None] * b_down + columns * b_across, (depth[:, None] < k) & (columns < n), 0.0
        )
        sums += tl.dot(left, right)
    tl.store(c + rows * c_down + columns * c_across, sums, (rows < m) & (columns < n))


def multiply(a, b):
    (m, k), n = a.shape, b.shape[1]
    c = np.full((m, n), np.nan, np.float32)
    strides = [step // each.itemsize for each in (a, b, c) for step in each.strides]
    matmul[triton.cdiv(m, 32), triton.cdiv(n, 32)](a, b, c, m, n, k, *strides, BLOCK=32)
    return c


@pytest.mark.parametrize("transposed", [False, True])
def test_matmul(simulator, transposed):
    random = np.random.default_rng(1)
    a = random.standard_normal((100, 80)).astype(np.float16)
    b = random.standard_normal((80, 80)).astype(np.float16)
    b = (b.T if transposed else b)[:, 3:73]
    np.testing.assert_allclose(multiply(a, b), a.astype(float) @ b.astype(float), atol=1e-4)
