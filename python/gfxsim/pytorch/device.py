"""Starts the device, and answers what its operations ask."""

import _thread
import ctypes
import functools
import warnings
from typing import Any

from .. import library
from ..activation import simulators
from ..backlog import Work, backlog
from ..memory import Storage
from . import blocks, extension, gpu_only


class Deferred:
    """An operation that the extension has put off."""

    def __init__(self, native: ctypes.CDLL, address: int) -> None:
        self._native = native
        self._address = address

    def __call__(self) -> None:
        if failure := self._native.gfxsim_pytorch_run(self._address):
            raise RuntimeError(failure.decode(errors="replace"))

    def __del__(self) -> None:
        self._native.gfxsim_pytorch_drop(self._address)


def replay(operation: Deferred, reads: list[Storage], writes: list[Storage]) -> None:
    (backlog.add if blocks.host.defers else backlog.run_now)(Work(operation, reads, writes))


_failure = ctypes.create_string_buffer(1 << 14)


def announce(accesses: Any, count: int, deferred: int | None) -> int | None:
    assert blocks.native is not None
    try:
        reads, writes = list[Storage](), list[Storage]()
        for access in accesses[:count]:
            if block := blocks.at(access.start):
                (writes if access.is_written else reads).append(Storage(block.start, block.end, block))
        if not deferred:
            backlog.finish(reads, writes)
        elif backlog.captured is None:
            backlog.add(Work(Deferred(blocks.native, deferred), reads, writes))
        else:
            backlog.captured.append(
                functools.partial(replay, Deferred(blocks.native, deferred), reads, writes)
            )
    except BaseException as error:
        # No exception can pass through PyTorch from here.
        text = f"work that a benchmark had put off failed: {type(error).__name__}: {error}"
        _failure.value = text.encode()[: len(_failure) - 1]
        if isinstance(error, KeyboardInterrupt):
            _thread.interrupt_main()
        return ctypes.addressof(_failure)
    return None


@functools.cache
def start(torch: Any) -> object:
    """Returns what must be kept."""
    native = extension.load(torch)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        operations = gpu_only.register(torch)
    host = native.gfxsim_pytorch_install().contents
    host.allocate = ctypes.cast(library.native().gfxsim_python_allocate, ctypes.c_void_p)
    host.free = ctypes.cast(library.native().gfxsim_python_free, ctypes.c_void_p)
    host.clock = extension.Clock(lambda: simulators[-1].clock.read() if simulators else float("nan"))
    host.announce = extension.Announce(announce)
    blocks.native, blocks.host = native, host
    backlog.tell_pytorch()
    # Ctrl-C reaches only the main thread, so backward passes stay on the thread that asks for them.
    torch.autograd.set_multithreading_enabled(False)
    return operations
