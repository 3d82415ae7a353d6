"""One launch of a compiled kernel on the program's own memory."""

import ctypes
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import library, memory
from .arguments import GEMM_TYPES, Argument, pack
from .kernel import Kernel
from .launch_file import LaunchWriter
from .memory import Storage
from .program import Report


@dataclass(eq=False)
class Launch:
    """It keeps its arrays alive."""

    kernel: Kernel = field(repr=False)
    grid: tuple[int, int, int]
    block: int
    cluster: int
    lds: int
    is_cooperative: bool = field(repr=False)
    # Whether the kernel turns addresses into data or back, as it does with a table of pointers.
    sees_addresses: bool = field(repr=False)
    arguments: list[Argument] = field(repr=False)
    storages: list[Storage] = field(repr=False)
    report: Report | None = field(default=None, repr=False)
    # The simulator's settings when it was submitted.
    execution: dict[str, Any] = field(default_factory=dict, repr=False)
    # Once it has run, the old contents of what it wrote.
    undo_log: library.Handle | None = field(default=None, repr=False)
    # From before it ran, the contents of the storages that are too small for a copy to matter.
    snapshots: dict[Storage, bytes] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return self.kernel.name

    @property
    def code(self) -> bytes:
        return self.kernel.code

    def write(
        self,
        path: str | os.PathLike[str],
        expect: Mapping[str, ArrayLike] | None = None,
        *,
        rtol: float = 0,
        atol: float = 0,
    ) -> Path:
        """Writes a launch file, with the code object and the data beside it.

        The file expects the arrays in `expect`, by argument name, and for the rest what this launch computes.
        """
        return LaunchWriter(self, Path(path)).write(expect or {}, rtol, atol)

    def write_gemm(
        self, path: str | os.PathLike[str], grid: Sequence[str | int], args: Mapping[str, str], **keys: Any
    ) -> Path:
        """Writes the code object, and a launch file that gfxsim validates against Eigen at any size.

        `args` maps the kernel's arguments to the file's expressions, such as `a`, `m` and `ldb`; numbers
        that it leaves out keep their values. `keys` are further keys of the file, of which `gemm` merges
        with what the arrays tell.
        """
        return LaunchWriter(self, Path(path)).write_gemm(grid, args, keys)

    def request(self) -> dict[str, Any]:
        """As the library takes it."""
        addresses = {
            view.name: each.address + view.start - each.start for each in self.storages for view in each.views
        }
        return {
            "kernel": self.kernel.handle,
            "grid": (self.grid[0] * self.cluster, *self.grid[1:]),
            "block": self.block,
            "cluster": self.cluster,
            "lds": self.lds,
            "cooperative": self.is_cooperative,
            "arguments": pack(self.kernel, self.arguments, addresses).hex(),
            "storages": [
                storage_entry(each)
                for each in self.storages
                if each.end > each.start or not self.sees_addresses
            ],
            "look_up": 0,
        }

    def ask(self, verb: str, request: dict[str, Any], tables_reach_host: bool) -> dict[str, Any]:
        if not self.sees_addresses:
            return library.ask(verb, request)
        reached = []

        def look_up(address: int, found: Any) -> bool:
            storage = memory.look_up(address, tables_reach_host)
            if storage is None or any(
                each.start < storage.end and storage.start < each.end for each in self.storages
            ):
                return False
            if storage.block:
                storage.block.state.is_fresh = False
            reached.append(storage)
            found[0], found[1], found[2] = storage.start, storage.end - storage.start, storage.is_writable
            return True

        callback = library.LookUp(look_up)
        answer = library.ask(verb, request | {"look_up": ctypes.cast(callback, ctypes.c_void_p).value})
        return answer | {"reached": reached}


def storage_entry(storage: Storage) -> tuple[Any, ...]:
    views = [
        (
            each.name,
            GEMM_TYPES.get(each.kind, each.kind),
            each.itemsize,
            each.start - storage.start,
            each.shape,
            each.strides,
        )
        for each in storage.views
    ]
    is_fresh = storage.block is not None and storage.block.state.is_fresh
    return storage.start, storage.end - storage.start, storage.address, storage.is_writable, is_fresh, views
