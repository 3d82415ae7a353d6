"""The memory of PyTorch's tensors on the GPU. There is none until the program has asked for some."""

import ctypes
from typing import Any

from .extension import Host

native: ctypes.CDLL | None = None
host = Host()


class Block:
    """Keeps the memory of one storage, even after its tensors are gone."""

    def __init__(self, pointer: Any, release: Any) -> None:
        self._pointer = pointer
        self._release = release
        self.state = pointer.contents
        self.start: int = self.state.start
        self.end: int = self.start + self.state.size
        self.is_pinned: bool = self.state.is_pinned

    def __del__(self) -> None:
        self._release(self._pointer)


def at(address: int) -> Block | None:
    if native is None:
        return None
    pointer = native.gfxsim_pytorch_hold(address)
    return Block(pointer, native.gfxsim_pytorch_release) if pointer else None
