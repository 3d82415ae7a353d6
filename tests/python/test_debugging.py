"""Findings, explanations and printing, in terms of tensors."""

import numpy as np
import pytest
import triton
import triton.language as tl

import gfxsim
from kernels import copy

pytestmark = pytest.mark.gfxsim("gfx942")


@triton.jit
def fill_square(result, row_step):
    index = tl.arange(0, 8)
    tl.store(result + index[:, None] * row_step + index[None, :], 1)


@pytest.mark.parametrize(
    ("view", "element"),
    [
        (np.s_[:8, :7], r"result\[0, 7\]"),
        (np.s_[2:9, 4:12], r"result\[7, 0\]"),
        (np.s_[:8, :16:2], "byte 4 "),
    ],
)
def test_a_store_past_a_view(simulator, view, element):
    whole = np.zeros((16, 16), np.int32)
    with pytest.raises(gfxsim.KernelError, match=f"store-past-view]: this stores {element}") as caught:
        fill_square[(1,)](whole[view], 16)
    assert str(caught.value).count("this stores") == 1
    assert not whole.any()


def test_views_that_hold_the_stores_pass(simulator):
    whole = np.zeros((16, 16), np.int32)
    windows = np.lib.stride_tricks.as_strided(whole, (8, 3, 4), (64, 8, 4))
    for view in whole[3:11, 5:13], whole[:8, :8].T, whole[::2, :8][:, :], windows:
        fill_square[(1,)](view, max(view.strides) // 4)
        assert not [each for each in simulator.last.report.findings if "view" in each.message]


def test_a_fault_is_told_once_by_its_index(simulator):
    with pytest.raises(gfxsim.KernelError, match=r"result\[7, 0\], outside its shape \(7, 8\)") as caught:
        fill_square[(1,)](np.zeros((7, 8), np.int32), 8)
    assert str(caught.value).count("memory fault") == 1


def test_a_race_is_told_by_its_index(simulator):
    with pytest.raises(gfxsim.KernelError, match=r"result\[0, 0\], which workgroup"):
        copy[(2,)](np.arange(512, dtype=np.int32), np.zeros((1, 1), np.int32), 512, 1, 0)


@triton.jit
def column_sums(source, result, row_step):
    columns = tl.arange(0, 4)
    total = tl.zeros((4,), tl.float32)
    for row in range(8):
        total += tl.load(source + row * row_step + columns)
    tl.store(result + columns, total)


@pytest.mark.parametrize(
    ("row_step", "sources"),
    [
        (16, "source[0:8, 2], of shape (8, 16) and strides (16, 1)\n"),
        (5, "5 elements apart, which is not a stride"),
    ],
)
def test_an_explanation_starts_with_the_elements_that_were_read(simulator, capsys, row_step, sources):
    simulator.options = ["--explain", "result:2"]
    for _ in range(2):
        column_sums[(1,)](np.ones((8, 16), np.float32), np.zeros(4, np.float32), row_step)
    said = capsys.readouterr().out
    first, second, *_ = said.splitlines(keepends=True)
    assert first == "explain  result[2] is 8\n"
    assert sources in second
    assert said.count("explain ") == 1


def test_bad_explanations(simulator):
    values = np.zeros(4, np.int32)
    simulator.options = ["--explain", "result:4"]
    with pytest.raises(gfxsim.InputError, match=r"shape \(4,\)"):
        copy[(1,)](values, values.copy(), 4)
    simulator.options = ["--explain", "result:3"]
    copy[(1,)](values, values.copy(), 4)
    with (
        pytest.warns(RuntimeWarning, match="no kernel wrote"),
        gfxsim.Simulator("gfx942", options=["--explain", "z:0"]),
    ):
        copy[(1,)](values, values.copy(), 4)


@triton.jit
def talk(rounds):
    index = tl.arange(0, 2)
    for step in range(rounds):
        tl.device_print("square", (index[:, None] * 2 + index[None, :]) * 0.5)
        tl.device_print("step", step)
    tl.device_print("row", index + tl.program_id(0))
    tl.device_print("done")


def test_printing_shows_each_tensor_once_as_an_array(simulator, capsys):
    talk[(2,)](2)
    lines = [
        *(f"square:\n[[ 0. 0.5]\n [ 1. 1.5]]\n{{0}} step: {step}" for step in (0, 1)),
        "row: [{1} {2}]",
        "done",
    ]
    wanted = "".join(
        f"{{0}} {line}\n".format(f"pid ({pid}, 0, 0)", pid, pid + 1) for pid in (0, 1) for line in lines
    )
    assert capsys.readouterr().out == wanted


@triton.jit(debug=True)
def insist(count):
    tl.device_assert(tl.arange(0, 64) < count, "too few")


def test_a_failed_assertion_is_told_once(simulator):
    with pytest.raises(gfxsim.KernelError) as caught:
        insist[(1,)](3)
    assert str(caught.value).count("too few") == 1
