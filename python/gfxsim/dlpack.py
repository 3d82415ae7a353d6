"""Reads a tensor of any library through DLPack, with the narrow floats that NumPy's own reader refuses."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .program import InputError

HOST_DEVICES = (1, 3, 11)  # plain, and pinned by CUDA or ROCm
READ_ONLY = 1
KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
# By DLPack's code, Triton's name for a type that NumPy lacks.
NARROW_FLOATS = {4: "bfloat16", 10: "float8e4nv", 11: "float8e4b8", 12: "float8e5", 13: "float8e5b16"}


class Description(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device", ctypes.c_int32),
        ("device_index", ctypes.c_int32),
        ("axes", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("offset", ctypes.c_uint64),
    )


class Versioned(ctypes.Structure):
    _fields_ = (("header", ctypes.c_uint64 * 3), ("flags", ctypes.c_uint64), ("description", Description))


def capsule_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, *arguments)((name, ctypes.pythonapi))


name_of_capsule = capsule_function("PyCapsule_GetName", ctypes.c_char_p)
pointer_in_capsule = capsule_function("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.c_char_p)


class Exported:
    """NumPy takes it for an array. The capsule keeps the memory for as long as it is not consumed."""

    def __init__(self, tensor: Any) -> None:
        try:
            self._capsule = tensor.__dlpack__(max_version=(1, 0))
        except TypeError:  # as the standard prescribes for a library that knows no versions
            self._capsule = tensor.__dlpack__()
        name = name_of_capsule(self._capsule)
        address = pointer_in_capsule(self._capsule, name)
        versioned = Versioned.from_address(address) if name == b"dltensor_versioned" else None
        said = versioned.description if versioned else Description.from_address(address)
        if said.device not in HOST_DEVICES:
            raise InputError(
                f"a {type(tensor).__name__} is not in the host's memory, so gfxsim cannot reach it"
            )
        if said.code not in KINDS | NARROW_FLOATS or said.lanes != 1 or said.bits % 8:
            raise InputError(f"Triton has no type for DLPack's code {said.code} with {said.bits} bits")
        size = said.bits // 8
        self.narrow_float = NARROW_FLOATS.get(said.code)
        self.__array_interface__ = {
            "version": 3,
            "typestr": f"<{KINDS.get(said.code, 'u')}{size}",
            "data": (said.data + said.offset, bool(versioned and versioned.flags & READ_ONLY)),
            "shape": tuple(said.shape[: said.axes]),
            "strides": tuple(step * size for step in said.strides[: said.axes]) if said.strides else None,
        }


def read(tensor: Any) -> tuple[NDArray[Any], str | None]:
    """An array that shares its memory. If that holds only the bits, also Triton's name for the type."""
    exported = Exported(tensor)
    return np.asarray(exported), exported.narrow_float
