"""A kernel that Triton has compiled, loaded into the simulator."""

import ctypes
from typing import Any

from . import library


class Kernel:
    def __init__(self, name: str, code: bytes, target: str) -> None:
        self.name = name
        self.code = code
        self.target = target
        address = ctypes.cast(ctypes.c_char_p(code), ctypes.c_void_p).value
        answer = library.ask("load", {"name": name, "code": address, "bytes": len(code), "target": target})
        self.handle = library.Handle(answer)
        self.slots: list[tuple[int, int]] = answer["arguments"]  # the offset and size of each argument
        self.vgprs: int = answer["vgprs"]
        self.scratch_bytes: int = answer["scratch_bytes"]
        self.was_checked = False
        # By all that they depend on, the predictions that the data does not change.
        self.predictions: dict[tuple[Any, ...], dict[str, Any]] = {}
