"""Targets, faults, checks, timing and autotuning."""

import os
import signal
import threading

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.amd.gfx1250 import TensorDescriptor

import gfxsim
from kernels import copy, store


def test_each_target_gets_its_own_code_and_triton_is_restored():
    run = triton.JITFunction.run
    result = np.zeros(1, np.int32)
    with gfxsim.Simulator("gfx942") as outer:
        with gfxsim.Simulator("GFX1100") as inner:
            store[(1,)](result, -5)
        compiled = store[(1,)](result, -6)
    assert [each.last.report.json["target"] for each in (inner, outer)] == ["gfx1100", "gfx942"]
    assert result[0] == -6
    assert compiled.n_regs > 0
    assert triton.JITFunction.run is run


def test_bad_settings(monkeypatch):
    with pytest.raises(gfxsim.InputError, match=r"there are: .*gfx950"):
        gfxsim.Simulator("sm_90")
    with pytest.raises(gfxsim.InputError, match="does not compile"):
        gfxsim.Simulator("gfx906")
    with (
        gfxsim.Simulator("gfx942", options=["--thread", "1"]),
        pytest.raises(gfxsim.InputError, match="--threads"),
    ):
        store[(1,)](np.zeros(1, np.int32), -5)
    monkeypatch.setenv("GFXSIM_PROGRAM", "no-such-gfxsim")
    with pytest.raises(gfxsim.InputError, match="GFXSIM_PROGRAM"):
        gfxsim.call("targets")


@pytest.mark.gfxsim("gfx942")
def test_a_fault_names_the_line_and_leaves_the_arrays(simulator):
    result = np.zeros(100, np.float32)
    with pytest.raises(gfxsim.KernelError, match=r"kernels\.py:\d+") as caught:
        copy[(1,)](np.ones(256, np.float32), result, 256)
    assert caught.value.report.findings[0].kind == "bounds"
    assert not result.any()


@triton.jit
def spin(flag):
    while tl.load(flag, volatile=True) == 0:
        pass


@pytest.mark.gfxsim("gfx942")
def test_a_hang_ends(simulator):
    simulator.options = ["--max-instructions", 1 << 20]
    with pytest.raises(gfxsim.KernelError) as caught:
        spin[(1,)](np.zeros(1, np.int32))
    assert caught.value.report.findings[0].kind == "hang"


@triton.jit
def to_fp8(source, result):
    index = tl.arange(0, 256)
    tl.store(result + index, tl.load(source + index).to(tl.float8e4nv))


def test_no_target_gets_the_converters_of_another(monkeypatch, tmp_path):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    source, bits = np.full(256, np.inf, np.float32), np.zeros(256, np.uint8)
    for target, converts_natively in ("gfx942", False), ("gfx950", True):
        with gfxsim.Simulator(target):
            compiled = to_fp8[(1,)](source, triton.reinterpret(gfxsim.as_tensor(bits), tl.float8e4nv))
        assert ("v_cvt_scalef32_pk_fp8_f32" in compiled.asm["amdgcn"]) == converts_natively
        np.testing.assert_array_equal(bits, 0x7E)


def test_other_versions_of_triton(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.5.1")
    with pytest.raises(gfxsim.InputError, match=r"3\.6 or later"), gfxsim.Simulator("gfx942"):
        pass
    monkeypatch.setattr(triton, "__version__", "3.9.0+git1234")
    result = np.zeros(1, np.int32)
    with gfxsim.Simulator("gfx942"):
        store[(1,)](result, -5)
    assert result[0] == -5
    run = triton.JITFunction.run
    monkeypatch.delattr("triton.backends.amd.compiler.HIPBackend.make_llir")
    with pytest.raises(gfxsim.UnsupportedError, match=r"3\.9\.0.*make_llir"), gfxsim.Simulator("gfx942"):
        pass
    assert triton.JITFunction.run is run


@triton.jit
def mark_and_count(result, rounds):
    tl.store(result, 1.0)
    total = 0.0
    for step in range(rounds):
        total = total * 0.5 + step
    tl.store(result + 1, total)


@pytest.mark.gfxsim("gfx942", check=False)
def test_a_signal_stops_a_long_kernel_and_leaves_the_arrays(simulator, request):
    # A shell ignores Ctrl-C for what it runs in the background.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    result = np.zeros(2, np.float32)
    mark_and_count[(1,)](result.copy(), 17)
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        mark_and_count[(1 << 10,)](result, (1 << 20) + 1)
    assert not result.any()


@gluon.jit
def through_lds(descriptor, result):
    shared = gl.allocate_shared_memory(descriptor.dtype, descriptor.block_shape, descriptor.layout)
    gl.amd.gfx1250.tdm.async_load(descriptor, [16, 32], shared)
    gl.amd.gfx1250.tdm.async_wait(0)
    layout: gl.constexpr = gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0])
    rows = gl.arange(0, 16, gl.SliceLayout(1, layout))[:, None]
    columns = gl.arange(0, 32, gl.SliceLayout(0, layout))[None, :]
    gl.store(result + rows * 32 + columns, shared.load(layout))


@pytest.mark.gfxsim("gfx1250")
def test_gluon_with_a_descriptor_from_the_host(simulator):
    values = np.arange(30 * 64, dtype=np.float16).reshape(30, 64)
    result = np.empty((16, 32), np.float16)
    layout = gl.PaddedSharedLayout.with_identity_for([[32, 8]], [16, 32], [1, 0])
    through_lds[(1,)](TensorDescriptor.from_tensor(gfxsim.as_tensor(values), [16, 32], layout), result)
    np.testing.assert_array_equal(result, np.pad(values[16:, 32:], ((0, 2), (0, 0))))


@triton.jit
def load_without_waiting(source, result):
    index = tl.arange(0, 64)
    loaded = tl.inline_asm_elementwise(
        "global_load_dword $0, $1, off", "=v,v", [source + index], tl.int32, False, 1
    )
    tl.store(result + index, loaded + 1)


@pytest.mark.gfxsim("gfx942", check=False)
def test_checks_find_what_a_run_does_not(simulator):
    source, result = np.arange(64, dtype=np.int32), np.zeros(64, np.int32)
    load_without_waiting[(1,)](source, result, num_warps=1)
    np.testing.assert_array_equal(result, source + 1)
    simulator.check = True
    with pytest.raises(gfxsim.KernelError) as caught:
        load_without_waiting[(1,)](source, result, num_warps=1)
    assert "wait" in [each.kind for each in caught.value.report.findings]
    copy[(1,)](source, result, 64)
    assert {each.severity for each in simulator.last.report.findings} <= {"note"}


@pytest.mark.gfxsim("gfx942", time=True, device="mi308x")
def test_timing(simulator):
    source, result = np.ones(1 << 22, np.float32), np.zeros(1 << 22, np.float32)
    long = simulator.predict(lambda: copy[(1 << 14,)](source, result, 1 << 22))
    assert not result.any()
    copy[(1,)](source[:256].copy(), np.zeros(256, np.float32), 256)
    timing = simulator.last.report.timing
    assert timing.device == "mi308x"
    assert 0 < timing.us < long


@triton.autotune(
    [triton.Config({"ROUNDS": each}) for each in (2000, 2, 500)], key=[], restore_value=["total"]
)
@triton.heuristics({"LENGTH": lambda args: args["total"].numel()})
@triton.jit
def count_up(total, ROUNDS: tl.constexpr, LENGTH: tl.constexpr):
    for _ in range(ROUNDS):
        tl.atomic_add(total + tl.arange(0, LENGTH), 1)


def test_autotuning_picks_by_predicted_time_for_each_target(simulator):
    total = np.zeros(64, np.int32)
    count_up.configs_timings = {}
    count_up[(1,)](total)
    assert len(count_up.configs_timings) == 3
    np.testing.assert_array_equal(total, 2)
