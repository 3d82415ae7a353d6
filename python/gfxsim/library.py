"""Calls libgfxsim in this process. sim/python/entry.cpp is the other side."""

import ctypes
import functools
import json
import os
import signal
import threading
from typing import Any

from .program import InputError, Report, call, error_for

LookUp = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_uint64, ctypes.POINTER(ctypes.c_uint64))
# Ctrl-C, and those with which test runners end a test that takes too long.
INTERRUPTING_SIGNALS = (signal.SIGINT, signal.SIGALRM, signal.SIGTERM)

_calling = threading.RLock()
os.register_at_fork(
    before=_calling.acquire, after_in_parent=_calling.release, after_in_child=_calling.release
)


@functools.cache
def about() -> dict[str, Any]:
    return call("--version").json


@functools.cache
def native() -> ctypes.CDLL:
    """Its symbols stay private, since Triton has an LLVM of its own."""
    try:
        loaded = ctypes.CDLL(about()["library"], ctypes.RTLD_LOCAL)
    except (KeyError, OSError) as error:
        raise InputError(
            f"cannot load the library of {about()['code']}: {error}; install gfxsim again"
        ) from None
    loaded.gfxsim_python_call.restype = ctypes.c_char_p
    loaded.gfxsim_python_call.argtypes = (ctypes.c_char_p, ctypes.c_char_p)
    loaded.gfxsim_python_release.restype = None
    loaded.gfxsim_python_release.argtypes = (ctypes.c_void_p,)
    return loaded


class Handle:
    """Owns an object of the library, and stands for it in a request."""

    def __init__(self, answer: dict[str, Any]) -> None:
        self._address: int = answer["handle"]
        self._release = native().gfxsim_python_release

    def __int__(self) -> int:
        return self._address

    def __del__(self) -> None:
        self._release(self._address)


def ask(verb: str, request: dict[str, Any]) -> dict[str, Any]:
    """A signal stops and undoes a launch. If its handler raises nothing, the launch starts again."""
    signals = list(INTERRUPTING_SIGNALS) if threading.current_thread() is threading.main_thread() else []
    while True:
        text = json.dumps(request | {"signals": signals}, default=int).encode()
        with _calling:
            answer: dict[str, Any] = json.loads(native().gfxsim_python_call(verb.encode(), text))
        if "failure" in answer:
            raise error_for(Report(answer["failure"]))
        if "signal" not in answer:
            return answer
        signals = [each for each in signals if each != answer["signal"] or each == signal.SIGINT]
