"""What the checks make of the code that Triton generates."""

import numpy as np
import pytest
import triton
import triton.language as tl

import gfxsim


@triton.jit
def prepare_and_use(source, scratch, result, OWN: tl.constexpr):
    index = tl.arange(0, 64)
    tl.store(scratch + index, tl.load(source + index) + OWN * tl.program_id(0))
    tl.debug_barrier()
    tl.store(result + tl.program_id(0) * 64 + index, tl.load(scratch + 63 - index))


@pytest.mark.gfxsim("gfx950")
def test_programs_may_load_what_they_all_store(simulator):
    source, result = np.arange(64, dtype=np.int32), np.zeros(3 * 64, np.int32)
    prepare_and_use[(3,)](source, source * 0, result, 0)
    np.testing.assert_array_equal(result, np.tile(source[::-1], 3))
    assert "same-value-stores" in [each["rule"] for each in simulator.last.report.json["findings"]]
    with pytest.raises(gfxsim.KernelError, match="nothing orders the two"):
        prepare_and_use[(3,)](source, source * 0, result, 1)


def multiply(rows, columns, depth, **options):
    """Each call compiles anew, since Triton's cache in memory does not know its settings."""

    @triton.jit
    def matmul(a, b, c, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
        down, across, along = tl.arange(0, M)[:, None], tl.arange(0, N)[None, :], tl.arange(0, K)
        a += down * k + along[None, :]
        b += across * k + along[:, None]
        total = tl.zeros((M, N), tl.float32)
        for _ in range(k // K):
            total = tl.dot(tl.load(a), tl.load(b), total)
            a += K
            b += K
        tl.store(c + down * N + across, total)

    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, (each, 6 * depth)).astype(np.float16) for each in (rows, columns))
    c = np.zeros((rows, columns), np.float32)
    matmul[(1,)](a, b, c, 6 * depth, rows, columns, depth, **options)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.T)


@pytest.mark.gfxsim("gfx942")
def test_the_race_in_the_ping_pong_schedule_comes_with_the_setting_that_ends_it(simulator, monkeypatch):
    with pytest.raises(gfxsim.KernelError, match="TRITON_HIP_USE_BLOCK_PINGPONG=0"):
        multiply(256, 128, 64, num_warps=8, num_stages=2)
    monkeypatch.setenv("TRITON_HIP_USE_BLOCK_PINGPONG", "0")
    multiply(256, 128, 64, num_warps=8, num_stages=2)


@pytest.mark.gfxsim("gfx942")
def test_the_branches_after_a_deep_pipeline_are_no_hazard(simulator):
    multiply(32, 64, 32, num_warps=4, num_stages=4)
