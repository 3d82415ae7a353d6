"""Turns Triton's GPU dialect into LLVM's in a process of its own for each target.

Triton keeps the first target's fp8 converters for the life of a process, and uses them for every later one.
"""

import atexit
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Any

from .program import SETTINGS_VARIABLE, Error

TURNS_ADDRESSES_INTO_DATA = re.compile(
    r"tt\.int_to_ptr|tt\.ptr_to_int|!tt\.ptr<!tt\.ptr|tt\.print .*!tt\.ptr"
)


class Worker:
    def __init__(self) -> None:
        environment = {name: value for name, value in os.environ.items() if name != SETTINGS_VARIABLE}
        environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
        self.lock = threading.Lock()
        # In a session of its own, it is spared the terminal's Ctrl-C. It ends with its input.
        self._process = subprocess.Popen(
            [sys.executable, "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            env=environment,
            start_new_session=True,
        )

    def ask(self, request: Any) -> Any:
        assert self._process.stdin is not None and self._process.stdout is not None
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()
        return pickle.load(self._process.stdout)

    def stop(self) -> int:
        self._process.kill()
        self._process.communicate()
        return self._process.returncode


workers: dict[tuple[int, str], Worker] = {}


@atexit.register
def stop_workers() -> None:
    for key in [each for each in workers if each[0] == os.getpid()]:
        workers.pop(key).stop()


def make_llir(module: Any, metadata: dict[str, Any], options: Any) -> str:
    """Takes the place of the AMD backend's own, and adds what a launch needs to know to the metadata."""
    from triton._C.libtriton import llvm

    llvm.init_targets()  # for the stages after this one
    key = (os.getpid(), options.arch)
    worker = workers.get(key) or workers.setdefault(key, Worker())
    source = module.str()
    with worker.lock, tempfile.TemporaryDirectory(prefix="gfxsim-") as name:
        folder = Path(name)
        (folder / "kernel.ttgir").write_text(source)
        (folder / "said").touch()
        try:
            result, lowered = worker.ask((folder, os.getcwd(), dict(os.environ), metadata, options))
        except BaseException as error:
            status = workers.pop(key, worker).stop()
            if not isinstance(error, EOFError | BrokenPipeError):
                raise
            said = (folder / "said").read_text(errors="replace")
            raise Error(f"Triton's compiler ended with status {status}\n{said[-4000:]}") from None
        os.write(2, (folder / "said").read_bytes())
    if isinstance(result, Exception):
        raise result
    metadata |= lowered
    metadata["gfxsim_sees_addresses"] = bool(TURNS_ADDRESSES_INTO_DATA.search(source))
    metadata["gfxsim_only_reads"] = only_read(result)
    return str(result)


def only_read(llir: str) -> list[int]:
    """The places of the kernel's arguments through which LLVM has proved that it does not write."""
    found = re.search(r"^define [^@]*amdgpu_kernel [^(]*\((.*)\)[^()]*\{$", llir, re.MULTILINE)
    parameters = re.split(r"%[\w.]+(?:, |$)", found[1] if found else "")
    return [place for place, each in enumerate(parameters) if re.search(r"\bread(only|none)\b", each)]


def serve() -> None:
    from triton._C.libtriton import ir
    from triton.backends.amd.compiler import HIPBackend

    answers = os.fdopen(os.dup(1), "wb")
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        folder, working_folder, environment, metadata, options = pickle.load(sys.stdin.buffer)
        os.chdir(working_folder)
        os.environ.clear()
        os.environ.update(environment)
        with (folder / "said").open("ab") as said:
            os.dup2(said.fileno(), 1)
            os.dup2(said.fileno(), 2)
        try:
            context = ir.context()
            ir.load_dialects(context)
            HIPBackend(metadata["target"]).load_dialects(context)
            module = ir.parse_mlir_module(str(folder / "kernel.ttgir"), context)
            module.context = context
            result = HIPBackend.make_llir(module, metadata, options)
        except Exception as error:
            result = error
        sys.stdout.flush()
        pickle.dump((result, metadata), answers)
        answers.flush()


if __name__ == "__main__":
    serve()
