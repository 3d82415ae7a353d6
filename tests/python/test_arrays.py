"""How arrays and numbers reach a kernel and come back."""

import mmap
from typing import NamedTuple

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import gfxsim
from kernels import copy, follow, store

pytestmark = pytest.mark.gfxsim("gfx942")


def test_views_with_offsets_and_negative_strides(simulator):
    source = np.arange(1000, dtype=np.float32)
    result = np.full(1000, -1, np.float32)
    wanted = result.copy()
    wanted[5:905:3] = source[901:301:-2]
    copy[(2,)](source[901:301:-2], result[5:905:3], 300, -2, 3)
    np.testing.assert_array_equal(result, wanted)


@triton.jit
def write_then_read(first, second, result):
    tl.store(first + 2, 7)
    tl.debug_barrier()
    tl.store(result, tl.load(second, volatile=True))


def test_overlapping_arrays_alias(simulator):
    memory = bytearray(64)
    result = np.zeros(1, np.int32)
    write_then_read[(1,)](np.frombuffer(memory, np.int32, 4), np.frombuffer(memory, np.int32, 4, 8), result)
    assert result[0] == 7
    assert memory[8] == 7


@pytest.mark.parametrize("dtype", [np.float16, np.int64])
def test_every_bit_survives(simulator, dtype):
    source = np.random.default_rng(1).integers(0, 256, 256 * 64, np.uint8).view(dtype)
    result = np.zeros_like(source)
    copy[(triton.cdiv(source.size, 256),)](source, result, source.size)
    assert result.tobytes() == source.tobytes()


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (-5, np.int32),
        (np.int64(1 << 40), np.int64),
        (-(1 << 63), np.int64),
        ((1 << 64) - 3, np.uint64),
        (True, np.bool_),
        (-1e-5, np.float32),
        (np.float32(0.1), np.float32),
        (-0.0, np.float32),
        (float("-inf"), np.float32),
    ],
)
def test_numbers(simulator, value, dtype):
    result = np.zeros((), dtype)
    store[(1,)](result, value)
    assert result.tobytes() == dtype(value).tobytes()


class Pair(NamedTuple):
    source: np.ndarray
    factor: float


@triton.jit
def scale_pair(pair, bias, k):
    value = tl.load(pair.source) * pair.factor
    if bias is not None:
        value += tl.load(bias)
    tl.store(k, value)


def test_tuples_none_and_keywords(simulator):
    result = np.zeros(1, np.float32)
    scale_pair[(1,)](Pair(np.float32([3]), 2.0), bias=None, k=result)
    assert result[0] == 6


def test_a_type_that_numpy_lacks(simulator):
    values = np.float32([1.5, -2, 3e38])
    halves = (values.view(np.uint32) >> 16).astype(np.uint16)
    result = np.zeros(3, np.float32)
    copy[(1,)](triton.reinterpret(gfxsim.as_tensor(halves), tl.bfloat16), result, 3)
    np.testing.assert_array_equal(result.view(np.uint32), halves.astype(np.uint32) << 16)


@triton.jit
def double_block(descriptor):
    descriptor.store([8, 16], descriptor.load([8, 16]) * 2)


def test_tensor_descriptor(simulator):
    values = np.ones((12, 32), np.float32)
    wanted = values.copy()
    wanted[8:, 16:] = 2
    double_block[(1,)](TensorDescriptor.from_tensor(gfxsim.as_tensor(values), [8, 16]))
    np.testing.assert_array_equal(values, wanted)


def test_an_empty_grid_or_array(simulator):
    empty = np.zeros(0, np.float32)
    copy[(0,)](empty, empty, 0)
    assert simulator.reports == []
    copy[(1,)](empty, empty, 0)
    assert simulator.last.report.status == "pass"


def test_a_read_only_array_is_not_written(simulator):
    frozen = np.frombuffer(bytes(4), np.int32)
    with pytest.raises(gfxsim.KernelError, match="read-only"):
        store[(1,)](frozen, -5)
    assert frozen[0] == 0


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.zeros(4, np.complex64), "no type for an array of complex64"),
        (np.zeros(4, ">f4"), "no type for an array of >f4"),
        (np.zeros(4, "i1,i4")["f1"], "not whole elements"),
        (np.lib.stride_tricks.as_strided(np.zeros(4, np.int32), (400,), (4,)), "reach outside"),
    ],
)
def test_arrays_that_cannot_be_passed(simulator, array, reason):
    with pytest.raises(gfxsim.InputError, match=reason):
        store[(1,)](array, -5)


def test_a_table_of_pointers(simulator):
    source, result = np.float32([1, 2, 3]), np.zeros(1, np.float32)
    follow[(1,)](np.array([gfxsim.as_tensor(source[2:]).data_ptr()]), result)
    assert result[0] == 3
    with pytest.raises(gfxsim.KernelError, match="memory fault"):
        follow[(1,)](np.array([id(result)]), result)


class Foreign:
    """A tensor of some library, which has nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


def test_any_tensor_with_dlpack(simulator):
    source, result = np.arange(10, dtype=np.float16), np.zeros(5, np.float16)
    copy[(1,)](Foreign(source[::2]), Foreign(result), 5, 2)
    np.testing.assert_array_equal(result, source[::2])


def test_an_overrun_never_lands_in_another_argument(simulator):
    memory = bytearray(8192)
    result, source = np.frombuffer(memory, np.int32, 1024), np.frombuffer(memory, np.int32, 1024, 4096)
    with pytest.raises(gfxsim.KernelError, match=r"result\[1024\], outside its shape \(1024,\)"):
        copy[(1,)](source, result, 2, 1, 1024)


@pytest.mark.gfxsim("gfx942", check=False)
def test_a_load_past_the_end_does_not_depend_on_the_pages_of_the_host(simulator):
    pages = mmap.mmap(-1, 4096)
    result = np.zeros(64, np.int32)
    copy[(1,)](np.frombuffer(pages, np.int32, 4, 4080), result, 64)
    assert simulator.last.report.status == "pass"


@pytest.mark.gfxsim("gfx942", check=False)
@pytest.mark.parametrize("step", [1, 3, 1 << 12])
def test_a_late_fault_undoes_every_store(simulator, step):
    count = 1 << 12
    result = np.random.default_rng(step).integers(1, 99, (count - 1) * step, np.int8)
    before = result.copy()
    with pytest.raises(gfxsim.KernelError):
        copy[(count // 256,)](np.zeros(count, np.int8), result, count, 1, step)
    assert result.tobytes() == before.tobytes()


@pytest.mark.gfxsim("gfx942", check=False)
@pytest.mark.parametrize("step", [1, 5])
def test_a_late_fault_undoes_the_stores_of_compiled_code(simulator, monkeypatch, step):
    monkeypatch.setenv("GFXSIM_JIT", "eager")
    count = 1 << 18
    result = np.random.default_rng(step).integers(1, 99, (count - 4096) * step, np.int32)
    before = result.copy()
    with pytest.raises(gfxsim.KernelError):
        copy[(count // 256,)](np.zeros(count, np.int32), result, count, 1, step)
    assert result.tobytes() == before.tobytes()
