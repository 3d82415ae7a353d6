"""Flattens the arguments of a Triton launch into those that the compiled kernel takes."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from triton.runtime.jit import TensorWrapper

from .program import InputError

# A launch file's integers are signed.
SIGN_BIT = "(-0x7fffffffffffffff - 1)"
FLOAT_FORMATS = {"fp16": "<e", "fp32": "<f", "f32": "<f", "fp64": "<d"}


@dataclass(frozen=True)
class Argument:
    name: str
    kind: str  # Triton's type, such as "*fp16", "i32" or "constexpr"
    value: Any  # None for an array, which is not kept
    multiple_of_16: bool = False  # whether the code relies on it
    descriptor: tuple[int, ...] = ()  # for the tensor data mover, the words that follow the address


def scalar_entry(kind: str, value: Any) -> Any:
    """An entry of `args`: a number where its text is exact, and else its bits."""
    if kind in ("fp32", "fp64") and 1e-30 < abs(value) < 1e30:
        return {kind.replace("p", ""): float(value)}
    if kind == "bf16":
        return scalar_bits("fp32", value) >> 16
    bits = scalar_bits(kind, value) if kind in FLOAT_FORMATS else int(value or 0)
    signed = bits - (1 << 64) if bits >> 63 == 1 else bits
    return SIGN_BIT if signed == -(1 << 63) else signed


def scalar_bits(kind: str, value: float) -> int:
    with np.errstate(over="ignore"):
        rounded = np.dtype(FLOAT_FORMATS[kind]).type(value)
    return int.from_bytes(rounded.tobytes(), "little")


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
    """`arrays` gets the arrays, by the names of their arguments."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._source = source
        self._warps: int = metadata.num_warps
        self._mover_layouts = list(getattr(metadata, "tensordesc_meta", None) or [])
        self.arrays: dict[str, NDArray[Any]] = {}

    def flatten(self, values: tuple[Any, ...]) -> list[Argument]:
        signature = self._source.signature
        if len(values) != len(signature):
            raise InputError(f"the kernel takes {len(signature)} arguments, and {len(values)} were given")
        return [
            argument
            for index, ((name, kind), value) in enumerate(zip(signature.items(), values, strict=True))
            for argument in self._visit((index,), name, kind, value)
        ]

    def _visit(self, path: tuple[int, ...], name: str, kind: Any, value: Any) -> Iterator[Argument]:
        if isinstance(kind, tuple):
            for index, (part_kind, part) in enumerate(zip(kind, value, strict=True)):
                yield from self._visit((*path, index), f"{name}.{index}", part_kind, part)
        elif kind.startswith("tensordesc"):
            yield from self._descriptor(name, value)
        else:
            aligned = ["tt.divisibility", 16] in getattr(self._source, "attrs", {}).get(path, [])
            if kind.startswith("*") and value is not None:
                self._keep(name, value)
                value = None
            yield Argument(name, kind, value, aligned)

    def _keep(self, name: str, value: Any) -> None:
        while isinstance(value, TensorWrapper):
            value = value.base
        if not isinstance(value, np.ndarray):
            raise InputError(f"{name} is a {type(value).__name__}, and a pointer must be a NumPy array")
        self.arrays[name] = value

    def _descriptor(self, name: str, value: Any) -> Iterator[Argument]:
        self._keep(name, value.base)
        if self._mover_layouts:
            words = mover_words(value, self._mover_layouts.pop(0), self._warps)
            yield Argument(name, "tensordesc", None, descriptor=words)
        else:
            yield Argument(name, "*", None)
            yield from (Argument(f"{name}.layout", "i64", size) for size in (*value.shape, *value.strides))
            yield Argument(f"{name}.padding", "u1", value.padding == "nan")
        yield from (Argument(f"{name}.shape", "i32", size) for size in value.shape)
        yield from (Argument(f"{name}.stride", "i64", size) for size in value.strides)
