"""Finds the memory behind a launch's tensors, which kernels use where it lies."""

import ctypes
import gc
import sys
import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from .program import InputError
from .pytorch import blocks

# Triton compiles for whether a pointer is a multiple of this, so device and host must agree on it.
ALIGNMENT = 16
# Storages lie far apart on the device, so that an access that leaves one never lands in another.
FIRST_ADDRESS = 1 << 46
GAP = 1 << 36


@dataclass(slots=True)
class View:
    """An argument of a kernel."""

    name: str
    kind: str  # Triton's type of an element, such as fp16
    start: int  # the host's address of its first element
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements


@dataclass(eq=False, slots=True)
class Storage:
    """All of the array that a view was cut from. As on a GPU, a kernel that gets the view can reach that."""

    start: int
    end: int
    owner: Any  # keeps the memory
    is_writable: bool = True
    address: int = 0  # on the device
    views: list[View] = field(default_factory=list)

    @property
    def block(self) -> blocks.Block | None:
        """If it is the memory of PyTorch's tensors on the GPU, which the host's own code never touches."""
        return self.owner if isinstance(self.owner, blocks.Block) and not self.owner.is_pinned else None

    def read(self) -> bytes:
        return (ctypes.c_char * (self.end - self.start)).from_address(self.start).raw if self.start else b""


# The arrays whose addresses the program has asked for, by their identities.
exposed: "weakref.WeakValueDictionary[int, NDArray[Any]]" = weakref.WeakValueDictionary()


def whole_array(array: NDArray[Any]) -> NDArray[Any]:
    whole = array
    owner: Any = array
    while (owner := getattr(owner, "base", None)) is not None:
        if isinstance(owner, np.ndarray):
            whole = owner
    return whole


def is_torch_tensor(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def bounds(array: NDArray[Any]) -> tuple[int, int]:
    if not array.flags.forc:
        return byte_bounds(array)
    start = array.ctypes.data
    return start, start + array.nbytes


def storage_of_array(array: NDArray[Any]) -> Storage:
    return Storage(*bounds(whole_array(array)), array, array.flags.writeable)


def storage_of_tensor(tensor: Any) -> Storage:
    storage = tensor.untyped_storage()
    start = storage.data_ptr()
    if block := blocks.at(start):
        return Storage(block.start, block.end, block)
    if storage.nbytes() and tensor.device.type != "cpu":
        raise InputError(f"a tensor on the device {tensor.device} is not gfxsim's, which cannot reach it")
    return Storage(start, start + storage.nbytes(), storage)


def locate(name: str, kind: str, tensor: Any) -> Storage:
    """A storage with one view."""
    if isinstance(tensor, np.ndarray):
        storage = storage_of_array(tensor)
        first, last = bounds(tensor)
        if tensor.size and (first < storage.start or last > storage.end):
            raise InputError(f"the strides of {name} reach outside the array that it is a view of")
        strides = tuple([step // tensor.itemsize for step in tensor.strides])
        start = first if tensor.flags.forc else tensor.ctypes.data
        view = View(name, kind, start, tensor.itemsize, tensor.shape, strides)
    elif is_torch_tensor(tensor):
        storage = storage_of_tensor(tensor)
        start = tensor.data_ptr() or storage.start
        view = View(name, kind, start, tensor.element_size(), tuple(tensor.shape), tensor.stride())
    else:
        start = tensor if isinstance(tensor, int) else tensor.data_ptr()
        found = look_up(start)
        if found is None:
            raise InputError(f"{name} has the address {start:#x}, which is in no tensor")
        storage = found
        view = View(name, "u8", start, 1, (storage.end - start,), (1,))
    storage.views.append(view)
    return storage


def look_up(address: int, on_host_too: bool = True) -> Storage | None:
    """The storage at an address that a kernel has from a table."""
    if block := blocks.at(address):
        return Storage(block.start, block.end, block)
    candidates = [storage_of_array(each) for each in list(exposed.values())]
    found = next((each for each in candidates if each.start <= address < each.end), None)
    if found is None and on_host_too and (torch := sys.modules.get("torch")):
        # PyTorch keeps no list of its tensors on the CPU.
        for each in gc.get_objects():
            if (
                type(each) in (torch.Tensor, torch.nn.Parameter)
                and each.is_cpu
                and each.layout == torch.strided
            ):
                storage = storage_of_tensor(each)
                if storage.start <= address < storage.end:
                    return storage
    return found


def place(storages: list[Storage], in_place: bool) -> list[Storage]:
    """Joins those that share memory, and gives each an address: its own, if it must stay `in_place`."""
    joined: dict[Storage, Storage] = {}
    last = None
    for each in sorted(storages, key=lambda each: each.start):
        if last is None or each.start >= last.end:
            last = Storage(each.start, each.end, each.owner, each.is_writable)
        elif each.end > last.end:
            last.end, last.owner = each.end, (last.owner, each.owner)
        last.is_writable |= each.is_writable
        joined[each] = last
    for each in storages:
        joined[each].views += each.views
    placed = list(dict.fromkeys(joined[each] for each in storages))
    free = FIRST_ADDRESS
    for each in placed:
        each.address = each.start if in_place else free + each.start % ALIGNMENT
        free += ((each.end - each.start) // GAP + 2) * GAP
    return placed
