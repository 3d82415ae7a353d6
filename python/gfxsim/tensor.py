"""NumPy arrays in the form that Triton expects of a tensor."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray
from triton._utils import type_canonicalisation_dict

from .program import InputError


class Tensor(np.ndarray[Any, np.dtype[Any]]):
    """A view of an array, with the methods of PyTorch's tensors that Triton and launch code call."""

    def data_ptr(self) -> int:
        return int(self.ctypes.data)

    def ptr_range(self) -> int:
        """Below 2 GiB, Triton uses buffer instructions, whose offsets cannot be negative."""
        if min(self.strides, default=0) < 0:
            return 2**63
        start, end = byte_bounds(storage_of(self))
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


def as_tensor(array: NDArray[Any]) -> Tensor:
    """Shares the array's memory. A launch does this itself; `triton.reinterpret` and descriptors do not."""
    if str(array.dtype) not in type_canonicalisation_dict:
        raise InputError(f"Triton has no type for an array of {array.dtype}")
    if any(size > 1 and step % array.itemsize for size, step in zip(array.shape, array.strides, strict=True)):
        raise InputError(f"the strides {array.strides} are not whole elements of {array.itemsize} bytes")
    return array.view(Tensor)


def storage_of(array: NDArray[Any]) -> NDArray[Any]:
    """The array that a view was cut from. As on a GPU, a kernel that gets the view can reach all of it."""
    storage = array
    owner: Any = array
    while (owner := getattr(owner, "base", None)) is not None:
        if isinstance(owner, np.ndarray):
            storage = owner
    return storage


def for_triton(value: Any) -> Any:
    """An argument of a launch, with its arrays as tensors and NumPy's numbers as Python's."""
    if isinstance(value, np.ndarray):
        return as_tensor(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, tuple):
        parts = [for_triton(part) for part in value]
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return value
