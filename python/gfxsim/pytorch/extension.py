"""Builds and loads device.cpp, which gives PyTorch its device. PyTorch has no stable binary interface."""

import ctypes
import functools
import hashlib
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from .. import library
from ..program import InputError

SOURCES = Path(__file__).parent


class Work(ctypes.Structure):
    _fields_ = (("operations", ctypes.c_double), ("bytes", ctypes.c_double), ("flops", ctypes.c_double * 4))


class Access(ctypes.Structure):
    _fields_ = (("start", ctypes.c_uint64), ("is_written", ctypes.c_uint64))


Clock = ctypes.CFUNCTYPE(ctypes.c_double)
Announce = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.POINTER(Access), ctypes.c_uint64, ctypes.c_void_p)


class Host(ctypes.Structure):
    _fields_ = (
        ("allocate", ctypes.c_void_p),
        ("free", ctypes.c_void_p),
        ("clock", Clock),
        ("announce", Announce),
        ("has_backlog", ctypes.c_bool),
        ("defers", ctypes.c_bool),
        ("captures", ctypes.c_bool),
        ("work", Work),
        ("allocated_bytes", ctypes.c_uint64),
        ("peak_bytes", ctypes.c_uint64),
    )


class Block(ctypes.Structure):
    _fields_ = (
        ("start", ctypes.c_uint64),
        ("size", ctypes.c_uint64),
        ("is_fresh", ctypes.c_bool),
        ("is_owned", ctypes.c_bool),
        ("is_pinned", ctypes.c_bool),
    )


def compiler_flags(torch: Any) -> list[str]:
    # conda keeps PyTorch's headers in the environment's own folder.
    includes = (Path(torch.__file__).parent / "include", Path(sysconfig.get_config_var("prefix")) / "include")
    return [
        "-std=c++20",
        # PyTorch is built with GCC, whose names for templates later versions of clang spell otherwise.
        "-fclang-abi-compat=17",
        f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}",
        *(f"-isystem{each}" for each in includes),
    ]


def build(torch: Any, output: Path) -> None:
    print(
        f"gfxsim: compiling an extension for PyTorch {torch.__version__}, which is done once", file=sys.stderr
    )
    libraries = Path(torch.__file__).parent / "lib"
    words = [library.about()["clang"], "--driver-mode=g++", *compiler_flags(torch), "-O1", "-shared", "-fPIC"]
    words += ["-fvisibility=hidden", "-fuse-ld=lld", SOURCES / "device.cpp", "-o", output]
    words += [f"-L{libraries}", "-lc10", "-ltorch_cpu"]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        raise InputError(f"gfxsim cannot give PyTorch {torch.__version__} a GPU:\n{done.stderr[-4000:]}")


@functools.cache
def load(torch: Any) -> ctypes.CDLL:
    sources = sorted(each for each in SOURCES.iterdir() if each.suffix in (".h", ".cpp"))
    identity = [*(each.read_text() for each in sources), torch.__version__, torch.__config__.show()]
    name = f"pytorch-{hashlib.sha256(repr(identity).encode()).hexdigest()[:32]}.so"
    folder = Path(library.about().get("cache") or tempfile.gettempdir())
    if "cache" in library.about() and (folder / name).exists():
        return declared(folder / name)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gfxsim-", dir=folder) as scratch:
        built = Path(scratch) / name
        build(torch, built)
        return declared(built.replace(folder / name) if "cache" in library.about() else built)


def declared(path: Path) -> ctypes.CDLL:
    native = ctypes.CDLL(str(path))
    for name, result, *arguments in (
        ("install", ctypes.POINTER(Host)),
        ("hold", ctypes.POINTER(Block), ctypes.c_uint64),
        ("release", None, ctypes.POINTER(Block)),
        ("run", ctypes.c_char_p, ctypes.c_void_p),
        ("drop", None, ctypes.c_void_p),
    ):
        function = getattr(native, f"gfxsim_pytorch_{name}")
        function.restype, function.argtypes = result, arguments
    return native
