"""NumPy's arrays, and any with DLPack, in the form that Triton expects of a tensor."""

import functools
from typing import Any

import numpy as np
import triton
from numpy.typing import NDArray
from triton._utils import type_canonicalisation_dict

from . import dlpack, memory
from .program import InputError

PLAIN_TYPES = {int, float, bool, str, type(None)}


class Tensor(np.ndarray[Any, np.dtype[Any]]):
    """A view of an array, with the methods of PyTorch's tensors that Triton and launch code call."""

    def data_ptr(self) -> int:
        """From now on a kernel may reach the array through a table of pointers."""
        whole = memory.whole_array(self)
        if id(whole) not in memory.exposed:
            memory.exposed[id(whole)] = whole
        return int(self.ctypes.data)

    def ptr_range(self) -> int:
        """Below 2 GiB, Triton uses buffer instructions, whose offsets cannot be negative."""
        if min(self.strides, default=0) < 0:
            return 2**63
        start, end = memory.bounds(memory.whole_array(self))
        return end - start

    def stride(self, axis: int | None = None) -> Any:
        """In elements."""
        strides = tuple(step // self.itemsize for step in self.strides)
        return strides if axis is None else strides[axis]

    def numel(self) -> int:
        return self.size

    def element_size(self) -> int:
        return self.itemsize

    def clone(self) -> "Tensor":
        return self.copy()

    def copy_(self, other: NDArray[Any]) -> None:
        self[...] = other

    def zero_(self) -> None:
        self[...] = 0


@functools.cache
def has_triton_type(dtype: np.dtype[Any]) -> bool:
    return str(dtype) in type_canonicalisation_dict


def as_tensor(array: NDArray[Any]) -> Tensor:
    """Shares the array's memory. A launch does this itself; `triton.reinterpret` and descriptors do not."""
    if not has_triton_type(array.dtype):
        raise InputError(f"Triton has no type for an array of {array.dtype}")
    if not array.flags.forc and any(
        size > 1 and step % array.itemsize for size, step in zip(array.shape, array.strides, strict=True)
    ):
        raise InputError(f"the strides {array.strides} are not whole elements of {array.itemsize} bytes")
    return array.view(Tensor)


def for_triton(value: Any) -> Any:
    """An argument of a launch, with its arrays as tensors and NumPy's numbers as Python's."""
    if type(value) in PLAIN_TYPES:
        return value
    if isinstance(value, np.ndarray):
        return value if type(value) is Tensor else as_tensor(value)
    if hasattr(value, "data_ptr"):
        return value
    if hasattr(value, "__dlpack__"):
        array, narrow_float = dlpack.read(value)
        tensor = as_tensor(array)
        return triton.reinterpret(tensor, getattr(triton.language, narrow_float)) if narrow_float else tensor
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        parts = [for_triton(part) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return value
