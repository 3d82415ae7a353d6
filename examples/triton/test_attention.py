"""Causal attention with a running softmax."""

import numpy as np
import triton
import triton.language as tl


@triton.jit
def attention(q, k, v, out, scale, length, WIDTH: tl.constexpr, BLOCK: tl.constexpr):
    head = tl.program_id(1) * length * WIDTH + tl.arange(0, WIDTH)[None, :]
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    queries = tl.load(q + head + rows * WIDTH, rows < length, 0.0)
    highest = tl.full((BLOCK, 1), -float("inf"), tl.float32)
    total = tl.zeros((BLOCK, 1), tl.float32)
    sums = tl.zeros((BLOCK, WIDTH), tl.float32)
    for block in range(tl.program_id(0) + 1):
        seen = block * BLOCK + tl.arange(0, BLOCK)
        keys = tl.load(k + head + seen[:, None] * WIDTH, seen[:, None] < length, 0.0)
        values = tl.load(v + head + seen[:, None] * WIDTH, seen[:, None] < length, 0.0)
        scores = tl.where(seen[None, :] <= rows, tl.dot(queries, keys.T) * scale, -float("inf"))
        raised = tl.maximum(highest, tl.max(scores, 1, keep_dims=True))
        weights = tl.exp(scores - raised)
        decay = tl.exp(highest - raised)
        total = total * decay + tl.sum(weights, 1, keep_dims=True)
        sums = sums * decay + tl.dot(weights.to(tl.float16), values)
        highest = raised
    tl.store(out + head + rows * WIDTH, sums / total, rows < length)


def test_attention(simulator):
    heads, length, width = 2, 150, 32
    q, k, v = np.random.default_rng(3).standard_normal((3, heads, length, width)).astype(np.float16)
    out = np.empty_like(q)
    attention[triton.cdiv(length, 32), heads](q, k, v, out, width**-0.5, length, WIDTH=width, BLOCK=32)

    weights = np.tril(np.exp(q.astype(float) @ k.astype(float).mT * width**-0.5))
    np.testing.assert_allclose(out, weights / weights.sum(axis=2, keepdims=True) @ v, atol=3e-3)
