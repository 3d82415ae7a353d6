"""Runs Triton kernels and PyTorch programs on a simulated AMD GPU. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING

from .program import Error, Finding, InputError, KernelError, Report, Timing, UnsupportedError, call

if TYPE_CHECKING:
    from .launch import Launch
    from .simulator import Simulator
    from .tensor import Tensor, as_tensor

__all__ = [
    "Error",
    "Finding",
    "InputError",
    "KernelError",
    "Launch",
    "Report",
    "Simulator",
    "Tensor",
    "Timing",
    "UnsupportedError",
    "as_tensor",
    "call",
]

_MODULES_WITH_TRITON = {
    "Launch": "launch",
    "Simulator": "simulator",
    "Tensor": "tensor",
    "as_tensor": "tensor",
}


def __getattr__(name: str) -> object:
    """These are imported on first use, so that the rest works without Triton and NumPy."""
    if name not in _MODULES_WITH_TRITON:
        raise AttributeError(f"module 'gfxsim' has no attribute '{name}'")
    try:
        importlib.import_module("triton")
        module = importlib.import_module(f".{_MODULES_WITH_TRITON[name]}", __name__)
    except ImportError as error:
        raise ImportError(f"gfxsim.{name} needs Triton 3.6 or later and NumPy 2: {error}") from error
    return getattr(module, name)
