"""The vendors' libraries that Triton's tutorials and tests compare with."""

from typing import Any

from triton._C import libtriton

from .activation import replace


class HipblasLt:
    """Like the other operations of PyTorch, it runs on the CPU."""

    def __init__(self, _workspace: Any) -> None:
        pass

    def matmul(self, a: Any, b: Any, out: Any) -> None:
        out.copy_(product(a, b))

    def gemm(self, a: Any, b: Any, c: Any, out: Any, alpha: float, beta: float) -> None:
        out.copy_(alpha * (a.float() @ b.float().T) + beta * c.float())


def product(a: Any, b: Any) -> Any:
    """B is given transposed. PyTorch multiplies no 8-bit floats."""
    return a @ b.T if a.element_size() > 1 else a.float() @ b.float().T


def install() -> None:
    if hasattr(libtriton.amd, "hipblas"):
        replace(libtriton.amd.hipblas, "HipblasLt", HipblasLt)
    # Scripts that take any GPU for NVIDIA's ask for cuBLAS, and leave it out if they get None.
    if hasattr(libtriton, "nvidia"):
        replace(libtriton.nvidia.cublas, "CublasLt", lambda _workspace: None)
