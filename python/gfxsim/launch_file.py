"""Writes the launch files that stand for a launch."""

import dataclasses
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import library, memory
from .arguments import GEMM_TYPES, Argument, scalar_bits
from .backlog import backlog
from .files import write_files
from .memory import ALIGNMENT, Storage, View
from .program import InputError

if TYPE_CHECKING:
    from .launch import Launch

# A launch file's integers are signed.
SIGN_BIT = "(-0x7fffffffffffffff - 1)"
# Names that mean something else in a launch file.
TAKEN_NAMES = {"m", "n", "k", "batch", "alpha", "beta", "product", "wave_size", "compute_units", "max_block"}
# By Triton's names, those of the floats in NumPy with ml_dtypes, which are PyTorch's too.
FLOAT_TYPES = {
    "fp64": "float64",
    "fp32": "float32",
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp8e4nv": "float8_e4m3fn",
    "fp8e5": "float8_e5m2",
    "fp8e4b8": "float8_e4m3fnuz",
    "fp8e5b16": "float8_e5m2fnuz",
}


def yaml_text(entries: Mapping[str, Any]) -> str:
    """JSON values are YAML."""
    lines = []
    for key, value in entries.items():
        if key == "buffers" and value:
            lines += [
                "buffers:",
                *(f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in value.items()),
            ]
        else:
            lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def scalar_entry(kind: str, value: Any) -> Any:
    """An entry of `args`: a number where its text is exact, and else its bits."""
    if kind in ("fp32", "fp64") and 1e-30 < abs(value) < 1e30:
        return {kind.replace("p", ""): float(value)}
    bits = scalar_bits(kind, value)
    signed = bits - (1 << 64) if bits >> 63 == 1 else bits
    return SIGN_BIT if signed == -(1 << 63) else signed


def lead_of(storage: Storage) -> int:
    """The bytes in front that keep the alignment."""
    return storage.start % ALIGNMENT


def element_of(storage: Storage, size: int) -> tuple[str, int]:
    """The launch file's type and its size: the views' own if they agree on one, and else bytes."""
    first = storage.views[0]
    uniform = size % first.itemsize == 0 and all(
        view.kind == first.kind and view.start % first.itemsize == 0 for view in storage.views
    )
    is_known = first.kind in FLOAT_TYPES or re.fullmatch(r"[iu](8|16|32|64)", first.kind)
    return (GEMM_TYPES.get(first.kind, first.kind), first.itemsize) if uniform and is_known else ("u8", 1)


def as_elements(view: View, values: ArrayLike, dtype: Any) -> NDArray[Any]:
    """`dtype` is that of the argument, if NumPy has one."""
    if dtype is not None and not memory.is_torch_tensor(values):
        return np.asarray(values).astype(dtype)
    import torch

    integer = f"{'u' * view.kind.startswith('u')}int{view.itemsize * 8}"
    converted = torch.as_tensor(values).detach().cpu().to(getattr(torch, FLOAT_TYPES.get(view.kind, integer)))
    return np.asarray(converted.view(getattr(torch, f"uint{view.itemsize * 8}")).numpy())


class LaunchWriter:
    def __init__(self, launch: "Launch", path: Path) -> None:
        self._launch = launch
        self._path = path
        self._homes = {view.name: (each, view) for each in launch.storages for view in each.views}
        self._names: dict[Storage, str] = {}
        for storage in launch.storages:
            taken = TAKEN_NAMES | {
                prefix + each for each in self._names.values() for prefix in ("", "stride_")
            }
            name = re.sub(r"\W", "_", storage.views[0].name, flags=re.ASCII)
            while name in taken or f"stride_{name}" in taken:
                name += "_"
            self._names[storage] = name

    def write(self, expect: Mapping[str, ArrayLike], rtol: float, atol: float) -> Path:
        backlog.finish(self._launch.storages)
        before = {each: bytes(lead_of(each)) + self._old_contents(each) for each in self._launch.storages}
        expected = self._results(before)
        for name, values in expect.items():
            storage, view = self._find(name)
            dtype = next(each.dtype for each in self._launch.arguments if each.name == name)
            elements = as_elements(view, values, dtype)
            contents = expected.setdefault(storage, bytearray(before[storage]))
            strides = [step * view.itemsize for step in view.strides]
            np.ndarray(view.shape, elements.dtype, contents, self._offset(name), strides)[...] = elements
        entries = self._entries(self._launch.grid, {})
        data: dict[str, bytes] = {}
        for storage, name in self._names.items():
            element, size = element_of(storage, len(before[storage]))
            entry: dict[str, Any] = {
                "type": element,
                "shape": [len(before[storage]) // size],
                "fill": f"{self._path.stem}.{name}.bin",
            }
            entries.setdefault("buffers", {})[name] = entry
            data[entry["fill"]] = before[storage]
            if not storage.is_writable and storage not in expected:
                entry["read_only"] = True
            if storage in expected:
                entry["expect"] = f"{self._path.stem}.{name}.expected.bin"
                entry["tolerance"] = {"abs": atol, "rel": rtol}
                data[entry["expect"]] = bytes(expected[storage])
        return self._save(entries, data)

    def write_gemm(self, grid: Sequence[str | int], args: Mapping[str, str], keys: dict[str, Any]) -> Path:
        by_name = {each.name: each for each in self._launch.arguments}
        if unknown := [name for name in args if name not in by_name]:
            raise InputError(
                f"{self._launch.name} has no argument {unknown[0]}; there are: {', '.join(by_name)}"
            )
        if left_out := [name for name in self._homes if name not in args]:
            raise InputError(f"args must say which buffer {left_out[0]} is")
        roles = {role: by_name[name] for name, role in args.items() if role in ("a", "b", "c", "d")}
        if not {"a", "b", "d"} <= roles.keys():
            raise InputError("args must name the arguments that are a, b and d")
        gemm = {role: each.kind.lstrip("*k") for role, each in sorted(roles.items())}
        gemm = {role: GEMM_TYPES.get(kind, kind) for role, kind in gemm.items()}
        by_rows = {role: self._is_row_major(each.name) for role, each in roles.items()}
        gemm["order"] = "row" if by_rows["d"] else "col"
        gemm["trans"] = "".join("N" if by_rows[role] == by_rows["d"] else "T" for role in "ab")
        gemm |= keys.pop("gemm", {})
        required = [*self._assumptions(args), *keys.pop("require", [])]
        return self._save(self._entries(grid, args) | {"gemm": gemm, "require": required} | keys, {})

    def _old_contents(self, storage: Storage) -> bytes:
        if storage in self._launch.snapshots:
            return self._launch.snapshots[storage]
        copy = np.frombuffer(storage.read(), np.uint8).copy()
        if log := self._launch.undo_log:
            library.ask("undo", {"launch": log, "start": storage.start, "copy": copy.ctypes.data})
        return copy.tobytes()

    def _results(self, before: Mapping[Storage, bytes]) -> dict[Storage, bytearray]:
        """Runs the launch again on copies, since the program may have changed its outputs by now."""
        launch = self._launch
        if launch.undo_log is None or launch.report is None or launch.report.status != "pass":
            return {}
        after = {each: bytearray(contents) for each, contents in before.items()}
        copies = []
        for storage, contents in after.items():
            shift = np.frombuffer(contents, np.uint8).ctypes.data + lead_of(storage) - storage.start
            views = [dataclasses.replace(each, start=each.start + shift) for each in storage.views]
            copies.append(
                Storage(storage.start + shift, storage.end + shift, None, storage.is_writable, 0, views)
            )
        again = dataclasses.replace(launch, storages=memory.place(copies, False), sees_addresses=False)
        answer = library.ask(
            "execute", again.request() | launch.execution | {"checks": False, "debugs": False}
        )
        library.Handle(answer)
        if answer["report"]["status"] != "pass":
            raise InputError(
                f"{launch.name} does not run on its arguments alone; with a table of pointers, use "
                f"the option --capture\n{answer['report']['message']}"
            )
        return {each: contents for each, contents in after.items() if contents != before[each]}

    def _save(self, entries: Mapping[str, Any], data: Mapping[str, bytes]) -> Path:
        path = self._path
        write_files(
            path.parent,
            {f"{path.stem}.hsaco": self._launch.code, **data, path.name: yaml_text(entries).encode()},
        )
        return path

    def _assumptions(self, args: Mapping[str, str]) -> list[dict[str, str]]:
        """What Triton took from this launch's values, and so must hold at other sizes."""
        conditions = []
        for each in self._launch.arguments:
            if each.name in args and each.kind == "constexpr":
                conditions.append(f"({args[each.name]}) == {scalar_entry('i64', each.value)}")
            elif each.name in args and each.multiple_of_16 and not each.kind.startswith("*"):
                conditions.append(f"({args[each.name]}) % 16 == 0")
        return [{"that": each, "because": "Triton compiled it so"} for each in dict.fromkeys(conditions)]

    def _find(self, name: str) -> tuple[Storage, View]:
        if name not in self._homes:
            raise InputError(f"{self._launch.name} has no array {name}; there are: {', '.join(self._homes)}")
        return self._homes[name]

    def _offset(self, name: str) -> int:
        storage, view = self._find(name)
        return view.start - storage.start + lead_of(storage)

    def _is_row_major(self, name: str) -> bool:
        view = self._find(name)[1]
        if len(view.shape) < 2 or 1 not in view.strides[-2:]:
            raise InputError(f"{name} is not a matrix with contiguous rows or columns")
        return view.strides[-1] == 1

    def _entry(self, argument: Argument) -> Any:
        if argument.name not in self._homes:
            return scalar_entry(argument.kind, argument.value)
        name, offset = self._names[self._homes[argument.name][0]], self._offset(argument.name)
        address = f"{name} + {offset}" if offset else name
        if not argument.descriptor:
            return address
        # Group 0 of the tensor data mover's descriptor ends with the address and the type, 2.
        return [
            {"u64": 0},
            {"u64": f"{address} | {SIGN_BIT}"},
            *({"u32": word} for word in argument.descriptor),
        ]

    def _entries(self, grid: Sequence[str | int], args: Mapping[str, str]) -> dict[str, Any]:
        """What both forms of the file have."""
        launch = self._launch
        passed = [each for each in launch.arguments if each.kind != "constexpr"]
        entries: dict[str, Any] = {
            "schema": 1,
            "code": f"{self._path.stem}.hsaco",
            "grid": list(grid),
            "block": [launch.block],
            "lds": launch.lds,
            "args": [args.get(each.name) or self._entry(each) for each in passed],
        }
        if launch.cluster > 1:
            entries |= {"grid": [f"({grid[0]}) * {launch.cluster}", *grid[1:]], "cluster": [launch.cluster]}
        if launch.is_cooperative:
            entries["cooperative"] = True
        return entries
