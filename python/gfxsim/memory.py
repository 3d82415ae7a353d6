"""Turns the arrays of a launch into device buffers. Arrays that share memory share a buffer."""

import ctypes
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from .program import InputError
from .tensor import storage_of

ELEMENT_TYPES = {
    "float64": "f64",
    "float32": "f32",
    "float16": "f16",
    "bfloat16": "bf16",
    "float8_e4m3fn": "fp8",
    "float8_e5m2": "bf8",
    "float8_e4m3fnuz": "fp8_fnuz",
    "float8_e5m2fnuz": "bf8_fnuz",
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
}
# Triton compiles for whether a pointer is a multiple of this, so device and host must agree on it.
ALIGNMENT = 16
# Names that mean something else in a launch file.
TAKEN_NAMES = {"m", "n", "k", "batch", "alpha", "beta", "product", "wave_size", "compute_units", "max_block"}


@dataclass(frozen=True)
class View:
    """Where an array lies in its buffer."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    def of(self, contents: bytearray) -> NDArray[Any]:
        return np.ndarray(self.shape, self.dtype, contents, self.offset, self.strides)


@dataclass
class Buffer:
    start: int  # host addresses
    end: int
    name: str = ""
    writable: bool = False
    views: dict[str, View] = field(default_factory=dict)
    before: bytes = b""
    after: bytes | None = None  # if the kernel changed it

    @property
    def lead(self) -> int:
        """The bytes in front that keep the alignment."""
        return self.start % ALIGNMENT

    def element(self) -> tuple[str, int]:
        """The launch file's type and its size: the arrays' own if they agree on one, and else bytes."""
        dtype = next(iter(self.views.values())).dtype
        uniform = len(self.before) % dtype.itemsize == 0 and all(
            view.dtype == dtype and view.offset % dtype.itemsize == 0 for view in self.views.values()
        )
        return (ELEMENT_TYPES.get(str(dtype), "u8"), dtype.itemsize) if uniform else ("u8", 1)

    def write_back(self, contents: bytes) -> None:
        """The arrays must still be alive."""
        if contents != self.before:
            self.after = contents
            ctypes.memmove(self.start, contents[self.lead :], self.end - self.start)


def unused_name(wanted: str, buffers: list[Buffer]) -> str:
    taken = TAKEN_NAMES | {prefix + each.name for each in buffers for prefix in ("", "stride_")}
    name = re.sub(r"\W", "_", wanted, flags=re.ASCII)
    while name in taken or f"stride_{name}" in taken:
        name += "_"
    return name


def gather(arrays: dict[str, NDArray[Any]]) -> list[Buffer]:
    """Copies the storage of the arrays, which are named after their arguments."""
    buffers: list[Buffer] = []
    homes: dict[str, Buffer] = {}
    spans = {name: byte_bounds(storage_of(array)) for name, array in arrays.items()}
    for name, (start, end) in sorted(spans.items(), key=lambda entry: entry[1]):
        first, last = byte_bounds(arrays[name])
        if arrays[name].size and (first < start or last > end):
            raise InputError(f"the strides of {name} reach outside the array that it is a view of")
        if not buffers or start >= buffers[-1].end:
            buffers.append(Buffer(start, end))
        buffers[-1].end = max(buffers[-1].end, end)
        homes[name] = buffers[-1]
    for name, array in arrays.items():
        buffer = homes[name]
        buffer.name = buffer.name or unused_name(name, buffers)
        buffer.writable |= bool(array.flags.writeable)
        offset = array.ctypes.data - buffer.start + buffer.lead
        buffer.views[name] = View(offset, array.shape, array.strides, array.dtype)
    for buffer in buffers:
        storage = (ctypes.c_char * (buffer.end - buffer.start)).from_address(buffer.start)
        buffer.before = bytes(buffer.lead) + storage.raw
    return buffers
