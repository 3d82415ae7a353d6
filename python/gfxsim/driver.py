"""Stands in for Triton's HIP driver, so that Triton itself compiles, specialises, caches and autotunes."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

import triton
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.jit import JITFunction

from . import program
from .arguments import Flattener
from .launch import Launch
from .memory import gather
from .tensor import for_triton

MOST_WORK_ITEMS = 1024


class Machine(Protocol):
    """What the driver needs of a Simulator."""

    target: str
    device: str | None

    def execute(self, launch: Launch) -> None: ...

    def predict(self, call: Callable[[], object]) -> float: ...


class Launcher:
    """Triton keeps one with each compiled kernel, so it asks for the active driver at each launch."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._source = source
        self._metadata = metadata

    def __call__(self, x: int, y: int, z: int, _stream: None, code: bytes, *rest: Any) -> None:
        _packed_metadata, hook_metadata, enter_hook, exit_hook, *values = rest
        flattener = Flattener(self._source, self._metadata)
        arguments = flattener.flatten(for_triton(tuple(values)))
        if x * y * z == 0:
            return
        if enter_hook is not None:
            enter_hook(hook_metadata)
        metadata = self._metadata
        active_machine().execute(
            Launch(
                name=metadata.name,
                code=code,
                grid=(int(x), int(y), int(z)),
                block=metadata.num_warps * metadata.warp_size,
                cluster=metadata.num_ctas,
                lds=metadata.shared,
                arguments=arguments,
                buffers=gather(flattener.arrays),
            )
        )
        if exit_hook is not None:
            exit_hook(hook_metadata)


class Driver:
    """Triton keys its caches by device, so a target's name serves as the device."""

    launcher_cls = Launcher

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.utils = self

    def get_current_device(self) -> str:
        return self.machine.target

    def get_current_stream(self, _device: str | None = None) -> None:
        return None

    def get_current_target(self) -> Any:
        return GPUTarget("hip", self.machine.target, program.targets()[self.machine.target]["wave_size"])

    def get_active_torch_device(self) -> str:
        return "cpu"

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return predict_milliseconds

    def get_device_properties(self, _device: object = None) -> dict[str, Any]:
        facts = program.targets()[self.machine.target]
        return {
            "arch": facts["name"],
            "max_shared_mem": facts["lds_bytes"],
            "multiprocessor_count": facts["compute_units"],
            "warpSize": facts["wave_size"],
            "max_threads_per_sm": facts["waves_per_compute_unit"] * facts["wave_size"],
        }

    def load_binary(
        self, name: str, code: bytes, _lds: int, _device: str
    ) -> tuple[str, bytes, int, int, int]:
        """The module, the function, its registers, its words of scratch and its largest workgroup."""
        with tempfile.TemporaryDirectory(prefix="gfxsim-") as folder:
            path = Path(folder) / "kernel.hsaco"
            path.write_bytes(code)
            kernel = program.call("inspect", path).json["kernels"][0]
        return name, code, kernel["vgprs"], kernel["scratch_bytes"] // 4, MOST_WORK_ITEMS


def active_machine() -> Machine:
    driver = triton.runtime.driver._active
    if not isinstance(driver, Driver):
        raise program.InputError("this kernel was compiled for gfxsim, and no Simulator is active")
    return driver.machine


def predict_milliseconds(call: Callable[[], object], *, quantiles: Sequence[float], **_: Any) -> list[float]:
    return [active_machine().predict(call) / 1000] * len(quantiles)


def taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def converted(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
        return run(kernel, *for_triton(args), **{name: for_triton(each) for name, each in kwargs.items()})

    return converted


def tuning_by_device(run: Callable[..., Any]) -> Callable[..., Any]:
    """Triton keeps one winner for each key, as if the GPU never changed."""

    @functools.wraps(run)
    def separated(tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
        machine = active_machine()
        winners = vars(tuner).setdefault("gfxsim_winners", {})
        tuner.cache = winners.setdefault((machine.target, machine.device), {})
        # Predicted times must not reach the cache on disk, where a real GPU would find them.
        with mock.patch.object(tuner, "cache_results", False):
            return run(tuner, *args, **kwargs)

    return separated


@contextlib.contextmanager
def installed(machine: Machine) -> Iterator[None]:
    with (
        mock.patch.object(triton.runtime.driver, "_active", Driver(machine)),
        mock.patch.object(JITFunction, "run", taking_arrays(JITFunction.run)),
        mock.patch.object(Heuristics, "run", taking_arrays(Heuristics.run)),
        mock.patch.object(Autotuner, "run", taking_arrays(tuning_by_device(Autotuner.run))),
        # Triton's own imports PyTorch, even for a tensor that has ptr_range().
        mock.patch.object(
            HIPBackend, "is_within_2gb", staticmethod(lambda each: pointer_range(each) < 2**31)
        ),
    ):
        yield


def pointer_range(tensor: Any) -> int:
    """Without a range, as after `triton.reinterpret`, Triton assumes that 32-bit offsets do not reach."""
    return int(tensor.ptr_range()) if hasattr(tensor, "ptr_range") else 2**31
