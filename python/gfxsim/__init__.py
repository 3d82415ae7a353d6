"""Runs Triton kernels on NumPy arrays, on a simulated AMD GPU. See docs/python.md."""

from .launch import Launch
from .program import Error, Finding, InputError, KernelError, Report, Timing, UnsupportedError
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
]
