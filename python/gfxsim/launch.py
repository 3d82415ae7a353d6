"""One launch of a compiled kernel, and the launch files that stand for it."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from .arguments import SIGN_BIT, Argument, scalar_entry
from .files import write_files
from .memory import Buffer, View
from .program import InputError, Report

GEMM_TYPES = {
    "fp64": "f64",
    "fp32": "f32",
    "fp16": "f16",
    "fp8e4nv": "fp8",
    "fp8e5": "bf8",
    "fp8e4b8": "fp8_fnuz",
    "fp8e5b16": "bf8_fnuz",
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


@dataclass
class Launch:
    """It holds copies of the arrays, from before and after the kernel ran."""

    name: str
    code: bytes = field(repr=False)
    grid: tuple[int, int, int]
    block: int
    cluster: int
    lds: int
    arguments: list[Argument] = field(repr=False)
    buffers: list[Buffer] = field(repr=False)
    report: Report | None = field(default=None, repr=False)

    def write(
        self,
        path: str | os.PathLike[str],
        expect: Mapping[str, ArrayLike] | None = None,
        *,
        rtol: float = 0,
        atol: float = 0,
    ) -> Path:
        """Writes a launch file, with the code object and the data beside it.

        The file expects the arrays in `expect`, by argument name, and for the rest what this launch computed.
        """
        path = Path(path)
        expected = {each.name: bytearray(each.after) for each in self.buffers if each.after is not None}
        for name, values in (expect or {}).items():
            buffer, view = self._find(name)
            view.of(expected.setdefault(buffer.name, bytearray(buffer.before)))[...] = values
        entries = self._entries(path, self.grid, {})
        data: dict[str, bytes] = {}
        for buffer in self.buffers:
            element, size = buffer.element()
            entry: dict[str, Any] = {
                "type": element,
                "shape": [len(buffer.before) // size],
                "fill": f"{path.stem}.{buffer.name}.bin",
            }
            entries.setdefault("buffers", {})[buffer.name] = entry
            data[entry["fill"]] = buffer.before
            if not buffer.writable:
                entry["read_only"] = True
            if buffer.name in expected:
                entry["expect"] = f"{path.stem}.{buffer.name}.expected.bin"
                entry["tolerance"] = {"abs": atol, "rel": rtol}
                data[entry["expect"]] = bytes(expected[buffer.name])
        return self._save(path, entries, data)

    def write_gemm(
        self, path: str | os.PathLike[str], grid: Sequence[str | int], args: Mapping[str, str], **keys: Any
    ) -> Path:
        """Writes the code object, and a launch file that gfxsim validates against Eigen at any size.

        `args` maps the kernel's arguments to the file's expressions, such as `a`, `m` and `ldb`; numbers
        that it leaves out keep their values. `keys` are further keys of the file, of which `gemm` merges
        with what the arrays tell.
        """
        path = Path(path)
        by_name = {each.name: each for each in self.arguments}
        if unknown := [name for name in args if name not in by_name]:
            raise InputError(f"{self.name} has no argument {unknown[0]}; there are: {', '.join(by_name)}")
        if left_out := [name for each in self.buffers for name in each.views if name not in args]:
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
        entries = self._entries(path, grid, args) | {"gemm": gemm, "require": required} | keys
        return self._save(path, entries, {})

    def _save(self, path: Path, entries: Mapping[str, Any], data: Mapping[str, bytes]) -> Path:
        launch = yaml_text(entries).encode()
        write_files(path.parent, {f"{path.stem}.hsaco": self.code, **data, path.name: launch})
        return path

    def _assumptions(self, args: Mapping[str, str]) -> list[dict[str, str]]:
        """What Triton took from this launch's values, and so must hold at other sizes."""
        conditions = []
        for each in self.arguments:
            if each.name in args and each.kind == "constexpr":
                conditions.append(f"({args[each.name]}) == {scalar_entry('i64', each.value)}")
            elif each.name in args and each.multiple_of_16 and not each.kind.startswith("*"):
                conditions.append(f"({args[each.name]}) % 16 == 0")
        return [{"that": each, "because": "Triton compiled it so"} for each in dict.fromkeys(conditions)]

    def _find(self, name: str) -> tuple[Buffer, View]:
        for buffer in self.buffers:
            if name in buffer.views:
                return buffer, buffer.views[name]
        names = ", ".join(each for buffer in self.buffers for each in buffer.views)
        raise InputError(f"{self.name} has no array {name}; there are: {names}")

    def _is_row_major(self, name: str) -> bool:
        view = self._find(name)[1]
        if len(view.shape) < 2 or view.dtype.itemsize not in view.strides[-2:]:
            raise InputError(f"{name} is not a matrix with contiguous rows or columns")
        return view.strides[-1] == view.dtype.itemsize

    def _entry(self, argument: Argument) -> Any:
        if not any(argument.name in each.views for each in self.buffers):
            return scalar_entry(argument.kind, argument.value)
        buffer, view = self._find(argument.name)
        address = f"{buffer.name} + {view.offset}" if view.offset else buffer.name
        if not argument.descriptor:
            return address
        # Group 0 of the tensor data mover's descriptor ends with the address and the type, 2.
        return [
            {"u64": 0},
            {"u64": f"{address} | {SIGN_BIT}"},
            *({"u32": word} for word in argument.descriptor),
        ]

    def _entries(self, path: Path, grid: Sequence[str | int], args: Mapping[str, str]) -> dict[str, Any]:
        """What both forms of the file have."""
        passed = [each for each in self.arguments if each.kind != "constexpr"]
        entries: dict[str, Any] = {
            "schema": 1,
            "code": f"{path.stem}.hsaco",
            "grid": list(grid),
            "block": [self.block],
            "lds": self.lds,
            # Triton's kernels end with two pointers to scratch memory that only its profiler uses.
            "args": [*(args.get(each.name) or self._entry(each) for each in passed), 0, 0],
        }
        if self.cluster > 1:
            entries |= {"grid": [f"({grid[0]}) * {self.cluster}", *grid[1:]], "cluster": [self.cluster]}
        return entries
