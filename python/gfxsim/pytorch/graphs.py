"""`torch.cuda.CUDAGraph`: work that is recorded in place of being done, and done at each replay."""

import contextlib
from collections.abc import Callable

from ..backlog import backlog
from . import blocks
from .extension import Work


class CUDAGraph:
    def __init__(self, keep_graph: bool = False) -> None:
        self._steps: list[Callable[[], None]] = []
        self._pytorch_work = Work()
        self._capture = contextlib.ExitStack()

    def capture_begin(self, pool: object = None, capture_error_mode: str = "global") -> None:
        self._capture.enter_context(backlog.capturing(self._steps))
        self._capture.callback(self._take_work, Work.from_buffer_copy(blocks.host.work))
        blocks.host.work = Work()

    def capture_end(self) -> None:
        self._capture.close()

    def replay(self) -> None:
        total, own = blocks.host.work, self._pytorch_work
        total.operations += own.operations
        total.bytes += own.bytes
        total.flops[:] = [sum(each) for each in zip(total.flops, own.flops, strict=True)]
        for step in self._steps:
            step()

    def reset(self) -> None:
        self._steps.clear()
        self._pytorch_work = Work()

    def instantiate(self) -> None:
        """The steps need no preparing."""

    def pool(self) -> tuple[int, int]:
        """A graph keeps its own memory, so pools share nothing."""
        return 0, 0

    def _take_work(self, before: Work) -> None:
        self._pytorch_work, blocks.host.work = Work.from_buffer_copy(blocks.host.work), before
