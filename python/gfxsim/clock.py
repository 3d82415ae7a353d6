"""The predicted time that has passed on a simulated GPU."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .program import Error, call
from .pytorch import blocks
from .pytorch.extension import Work

if TYPE_CHECKING:
    from .simulator import Simulator

# By the bytes of an element, as `Work.flops` counts them.
PRODUCT_TYPES = ("i8", "f16", "f32", "f64")


@dataclass
class Elapsed:
    launches_us: float = 0
    pytorch_us: float = 0


@functools.cache
def peak_tflops(device: str, element: str) -> float:
    """That of the matrix instruction that gfxsim's own GEMM uses for the type, or else the VALU's."""
    for kernel in ([], ["valu"]):
        with contextlib.suppress(Error):
            return float(
                call("time", *kernel, "--device", device, "--type", element).json["timing"]["peak_tflops"]
            )
    return peak_tflops(device, "f32") / (16 if element == "f64" else 1)


class Clock:
    def __init__(self, simulator: "Simulator") -> None:
        self._simulator = simulator
        self._has_explained = False
        self.launches_us = 0.0
        # Launches are predicted only once something has asked for the time.
        self.is_running = False
        self.has_warm_caches = False
        self.listeners: list[Callable[[str, float], None]] = []

    def add(self, kernel: str, us: float) -> None:
        self.launches_us += us
        for listener in self.listeners:
            listener(kernel, us)

    @property
    def pytorch_us(self) -> float:
        """A rough estimate for PyTorch's own operations, whose kernels are not there to be timed."""
        facts, work = self._simulator.facts, blocks.host.work
        device = str(self._simulator.device or facts["name"])
        arithmetic = sum(
            flops / (peak_tflops(device, element) * facts["loaded_clock_share"] * 1e6)
            for flops, element in zip(work.flops, PRODUCT_TYPES, strict=True)
            if flops
        )
        bytes_per_us = facts["memory_gbps"] * facts["read_efficiency"] * 1e3
        return float(work.operations * facts["launch_us"] + work.bytes / bytes_per_us + arithmetic)

    def read(self) -> float:
        """In microseconds."""
        self.explain()
        self.is_running = True
        return self.launches_us + self.pytorch_us

    @contextlib.contextmanager
    def apart(self, counts_pytorch: bool = False) -> Iterator[Elapsed]:
        """Times what happens within it, which the clock then forgets."""
        saved = self.launches_us, self.is_running, self.listeners, Work.from_buffer_copy(blocks.host.work)
        self.launches_us, self.is_running, self.listeners, blocks.host.work = 0, True, [], Work()
        elapsed = Elapsed()
        try:
            yield elapsed
            elapsed.launches_us = self.launches_us
            elapsed.pytorch_us = self.pytorch_us if counts_pytorch else 0
        finally:
            self.launches_us, self.is_running, self.listeners, blocks.host.work = saved

    @property
    def caveat(self) -> str:
        facts = self._simulator.facts
        doubt = "" if facts["calibrated"] else " (uncalibrated)"
        return f"predicted for {facts['name']}{doubt}, and not measured"

    def explain(self) -> None:
        if self._has_explained:
            return
        self._has_explained = True
        rough = " Those of PyTorch's own operations are rough estimates from their bytes and FLOPs."
        print(f"gfxsim: times are {self.caveat}.{rough if blocks.native else ''}", file=sys.stderr)
