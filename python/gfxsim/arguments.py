"""Flattens the arguments of a Triton launch into those that the compiled kernel takes."""

import math
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import memory
from .kernel import Kernel
from .program import InputError, UnsupportedError
from .pytorch.blocks import Block

FLOAT_FORMATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}
# By Triton's names, gfxsim's where they differ.
GEMM_TYPES = {
    "fp64": "f64",
    "fp32": "f32",
    "fp16": "f16",
    "fp8e4nv": "fp8",
    "fp8e5": "bf8",
    "fp8e4b8": "fp8_fnuz",
    "fp8e5b16": "bf8_fnuz",
}


@dataclass(slots=True)
class Argument:
    name: str
    kind: str  # Triton's type, such as "*fp16", "i32" or "constexpr"
    value: Any  # None for a tensor
    multiple_of_16: bool = False  # whether the code relies on it
    descriptor: tuple[int, ...] = ()  # for the tensor data mover, the words that follow the address
    dtype: Any = None  # of a NumPy array


def scalar_bits(kind: str, value: Any) -> int:
    if kind == "bf16":
        return scalar_bits("fp32", value) >> 16
    if kind not in FLOAT_FORMATS:
        return int(value or 0)
    try:
        return int.from_bytes(struct.pack(FLOAT_FORMATS[kind], value), "little")
    except OverflowError:
        return scalar_bits(kind, math.copysign(math.inf, value))


def pack(kernel: Kernel, arguments: list[Argument], addresses: Mapping[str, int]) -> bytes:
    """`addresses` are those of the tensors on the device."""
    passed = [each for each in arguments if each.kind != "constexpr"]
    packed = 0
    for (offset, size), each in zip(kernel.slots, passed, strict=True):
        bits = addresses[each.name] if each.name in addresses else scalar_bits(each.kind, each.value)
        if each.descriptor:
            # Group 0 ends with the address and the type, 2.
            bits = int.from_bytes(struct.pack("<2Q8I", 0, bits | 1 << 63, *each.descriptor), "little")
        packed |= (bits & (1 << size * 8) - 1) << offset * 8
    return packed.to_bytes(sum(kernel.slots[-1]) if passed else 0, "little")


def mover_words(descriptor: Any, layout: dict[str, Any], warps: int) -> tuple[int, ...]:
    """Group 1 of a descriptor of the tensor data mover, for one wave's share of the block."""
    bits = layout["elem_bits"]
    rows, columns = layout["block_size"]
    warps_down = min(warps, rows)
    words = (bits // 8).bit_length() - 1 << 16
    for interval, amount in layout.get("interval_padding_pairs", []):
        if interval * bits >= 32 and amount * bits >= 32:
            words |= 1 << 20 | (interval * bits // 32).bit_length() - 2 << 22 | amount * bits // 32 - 1 << 25
    words |= descriptor.shape[1] << 48 | descriptor.shape[0] << 80 | descriptor.strides[0] << 160
    words |= columns // (warps // warps_down) << 112 | rows // warps_down << 128
    return struct.unpack("<8I", words.to_bytes(32, "little"))


class Flattener:
    """`storages` gets one for each tensor among the `arguments`."""

    def __init__(self, source: Any, metadata: Any, takes_host_tensors: bool) -> None:
        self._source = source
        self._metadata = metadata
        self._takes_host_tensors = takes_host_tensors
        self._mover_layouts = list(getattr(metadata, "tensordesc_meta", None) or [])
        self._passed = 0
        self.arguments: list[Argument] = []
        self.storages: list[memory.Storage] = []

    def add_all(self, values: tuple[Any, ...]) -> None:
        signature = self._source.signature
        if len(values) != len(signature):
            raise InputError(f"the kernel takes {len(signature)} arguments, and {len(values)} were given")
        for index, ((name, kind), value) in enumerate(zip(signature.items(), values, strict=True)):
            self._visit((index,), str(name), kind, value)

    def add_scratch(self, slots: int, grid: tuple[int, int, int], stream: int) -> None:
        """Triton's kernels end with pointers to memory that the program's allocators give."""
        from triton.runtime import _allocation

        if slots != self._passed + 2:
            raise UnsupportedError(
                f"{self._metadata.name} takes {slots} arguments where gfxsim expects {self._passed + 2}, "
                "so this version of Triton passes them in another way than 3.6"
            )
        for name, allocator in (("global_scratch", "_allocator"), ("profile_scratch", "_profile_allocator")):
            scratch = None
            if size := getattr(self._metadata, f"{name}_size", 0) * math.prod(grid) * self._metadata.num_ctas:
                scratch = getattr(_allocation, allocator).get()(
                    size, getattr(self._metadata, f"{name}_align"), stream
                )
            self._add(Argument(name, "*u8", scratch))

    def _visit(self, path: tuple[int, ...], name: str, kind: Any, value: Any) -> None:
        if isinstance(kind, tuple):
            for index, (part_kind, part) in enumerate(zip(kind, value, strict=True)):
                self._visit((*path, index), f"{name}.{index}", part_kind, part)
        elif kind == "constexpr":
            self.arguments.append(Argument(name, kind, value))
        elif kind.startswith("tensordesc"):
            self._add_descriptor(name, f"*{kind.partition('<')[2].partition('[')[0]}", value)
        else:
            aligned = ["tt.divisibility", 16] in getattr(self._source, "attrs", {}).get(path, [])
            self._add(Argument(name, kind, value, aligned))

    def _add(self, argument: Argument) -> None:
        tensor = argument.value
        if (
            argument.kind.startswith("*")
            and tensor is not None
            and not (isinstance(tensor, int) and tensor == 0)
        ):
            # Such is the result of `triton.reinterpret`.
            while type(tensor).__name__ == "TensorWrapper":
                tensor = tensor.base
            if not isinstance(tensor, np.ndarray | int) and not hasattr(tensor, "data_ptr"):
                raise InputError(
                    f"{argument.name} is a {type(tensor).__name__}, and a pointer must be a tensor"
                )
            storage = memory.locate(argument.name, argument.kind.lstrip("*k"), tensor)
            is_reachable = self._takes_host_tensors or isinstance(storage.owner, np.ndarray | Block)
            if not is_reachable and storage.end > storage.start:
                raise ValueError(
                    f"Pointer argument {argument.name} cannot be accessed from Triton (cpu tensor?)"
                )
            if not getattr(self._metadata, "gfxsim_sees_addresses", True):
                storage.is_writable &= self._passed not in self._metadata.gfxsim_only_reads
            self.storages.append(storage)
            argument.value = None
            argument.dtype = tensor.dtype if isinstance(tensor, np.ndarray) else None
        self.arguments.append(argument)
        self._passed += 1

    def _add_descriptor(self, name: str, pointer: str, value: Any) -> None:
        if self._mover_layouts:
            words = mover_words(value, self._mover_layouts.pop(0), self._metadata.num_warps)
            self._add(Argument(name, pointer, value.base, descriptor=words))
        else:
            self._add(Argument(name, pointer, value.base))
            for size in (*value.shape, *value.strides):
                self._add(Argument(f"{name}.layout", "i64", size))
            self._add(Argument(f"{name}.padding", "u1", value.padding == "nan"))
        for size in value.shape:
            self._add(Argument(f"{name}.shape", "i32", size))
        for size in value.strides:
            self._add(Argument(f"{name}.stride", "i64", size))
