"""Runs a Triton matmul on the simulator, and writes it out as a code object and a launch file."""

import sys

import numpy as np
import triton
import triton.language as tl

import gfxsim


@triton.jit
def matmul(a, b, d, m, n, k, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    cols = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    sums = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, BLOCK):
        depth = start + tl.arange(0, BLOCK)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(b + depth[:, None] * n + cols, (depth[:, None] < k) & (cols < n), 0.0)
        sums += tl.dot(left, right)
    tl.store(d + rows * n + cols, sums, (rows < m) & (cols < n))


# Triton would specialise the code for sizes that are 1 or multiples of 16.
M, N, K = 50, 70, 90
random = np.random.default_rng(1)
a = random.standard_normal((M, K)).astype(np.float16)
b = random.standard_normal((K, N)).astype(np.float16)
d = np.empty((M, N), np.float32)
with gfxsim.Simulator("gfx942", check=True) as simulator:
    matmul[triton.cdiv(M, 32), triton.cdiv(N, 32)](a, b, d, M, N, K, BLOCK=32)
np.testing.assert_allclose(d, a.astype(float) @ b.astype(float), atol=1e-4)

simulator.last.write_gemm(
    sys.argv[1], grid=["cdiv(m, 32)", "cdiv(n, 32)"], args={name: name for name in "abdmnk"}
)
