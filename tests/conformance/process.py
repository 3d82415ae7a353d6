"""Runs a command, hands on its lines as they come, and ends it with all its children."""

import os
import re
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator

from suite import Command

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# The reference libraries would otherwise start a thread for each core, in every job.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}

# Once it is set, every process ends within a second.
interrupted = threading.Event()


class Process:
    """Gives the lines of both outputs, until it ends or `timeout` seconds pass without `progress`."""

    def __init__(self, command: Command, timeout: float) -> None:
        # The user's own settings for GoogleTest would change which cases run, and how they are reported.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GTEST_")}
        self._child = subprocess.Popen(
            command.words,
            cwd=command.folder,
            env=inherited | ONE_THREAD | command.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self._timeout = timeout
        self.timed_out = False
        self.exit_code: int | None = None  # stays None if we end it
        self.progress()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        if self.exit_code is None:
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.communicate()

    def progress(self) -> None:
        self._deadline = time.monotonic() + self._timeout

    def __iter__(self) -> Iterator[str]:
        assert self._child.stdout is not None
        pipe = self._child.stdout.fileno()
        pending = b""
        while time.monotonic() < self._deadline:
            if interrupted.is_set():
                raise KeyboardInterrupt
            if not select.select([pipe], [], [], 1)[0]:
                continue
            chunk = os.read(pipe, 1 << 16)
            *lines, pending = (pending + (chunk or b"\n")).split(b"\n")
            for line in lines:
                yield COLOUR.sub("", line.decode(errors="replace"))
            if not chunk:
                self.exit_code = self._child.wait()
                return
        self.timed_out = True
