"""Stands in for the native part of Proton, Triton's profiler, and fills its profiles with predicted times."""

import contextlib
import functools
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .activation import active, replace
from .backlog import backlog
from .files import write_files
from .program import UnsupportedError
from .pytorch.cuda import Properties

TIME = "time (ns)"


@dataclass
class Frame:
    name: str
    metrics: Counter[str] = field(default_factory=Counter)
    children: dict[str, "Frame"] = field(default_factory=dict)

    def below(self, path: list[str]) -> "Frame":
        return self.children.setdefault(path[0], Frame(path[0])).below(path[1:]) if path else self

    def as_hatchet(self) -> dict[str, Any]:
        device = {"device_id": "0", "device_type": "HIP"} if TIME in self.metrics else {}
        return {
            "frame": {"name": self.name, "type": "function"},
            "metrics": dict(self.metrics) | device,
            "children": [each.as_hatchet() for each in self.children.values()],
        }

    def walk(self, path: str = "") -> Iterator[tuple[str, "Frame"]]:
        for each in self.children.values():
            yield path + each.name, each
            yield from each.walk(f"{path}{each.name} / ")


@dataclass
class Session:
    path: Path
    is_active: bool = True
    root: Frame = field(default_factory=lambda: Frame("ROOT"))


class Profiler:
    """Its public methods are those of `libproton`."""

    def __init__(self) -> None:
        self._sessions: dict[int, Session] = {}
        self._scope_ids = itertools.count()
        self._scopes: list[str] = []
        self._is_in_launch = False
        self._pytorch_us = 0.0
        self._profiling = contextlib.ExitStack()

    def start(self, name: str, _context: str, data: str, backend: str, *_: object) -> int:
        if data != "tree" or backend == "instrumentation":
            raise UnsupportedError(
                "gfxsim gives Proton neither traces nor instrumentation; use `gfxsim time --trace`"
            )
        if not self._sessions:
            clock = active().clock
            clock.read()
            self._pytorch_us = clock.pytorch_us
            clock.listeners.append(self._add_launch)
            self._profiling.callback(clock.listeners.remove, self._add_launch)
            self._profiling.enter_context(backlog.deferring())
        self._add_pytorch()
        number = max(self._sessions, default=-1) + 1
        self._sessions[number] = Session(Path(f"{name}.hatchet"))
        return number

    def activate(self, number: int, is_active: bool = True) -> None:
        self._add_pytorch()
        self._sessions[number].is_active = is_active

    def deactivate(self, number: int, *_: object) -> None:
        self.activate(number, False)

    def activate_all(self) -> None:
        for number in self._sessions:
            self.activate(number)

    def deactivate_all(self, *_: object) -> None:
        for number in self._sessions:
            self.deactivate(number)

    def finalize(self, number: int, *_: object) -> None:
        self._add_pytorch()
        write(self._sessions.pop(number))
        if not self._sessions:
            self._profiling.close()

    def finalize_all(self, *_: object) -> None:
        for number in list(self._sessions):
            self.finalize(number)

    def record_scope(self) -> int:
        return next(self._scope_ids)

    def enter_scope(self, _id: int, name: str) -> None:
        self._add_pytorch()
        self._scopes.append(name)

    def exit_scope(self, *_: object) -> None:
        self._add_pytorch()
        self._scopes.pop()

    def enter_op(self, scope_id: int, name: str) -> None:
        self.enter_scope(scope_id, name)
        self._is_in_launch = True

    def exit_op(self, *_: object) -> None:
        self._is_in_launch = False
        self.exit_scope()

    def enter_state(self, name: str) -> None:
        self.enter_scope(0, name)

    def exit_state(self) -> None:
        self.exit_scope()

    def add_metrics(self, _id: int, metrics: Mapping[str, float], *_: object) -> None:
        self._add([], metrics)

    def _add(self, below: list[str], metrics: Mapping[str, float]) -> None:
        for session in self._sessions.values():
            if session.is_active:
                session.root.below(self._scopes + below).metrics.update(metrics)

    def _add_launch(self, kernel: str, us: float) -> None:
        self._add([] if self._is_in_launch else [kernel], {"count": 1, TIME: round(us * 1000)})

    def _add_pytorch(self) -> None:
        clock = active().clock
        if self._add_launch not in clock.listeners:
            return
        before, self._pytorch_us = self._pytorch_us, clock.pytorch_us
        if self._pytorch_us > before:
            self._add(["PyTorch, estimated"], {"count": 1, TIME: round((self._pytorch_us - before) * 1000)})


def write(session: Session) -> None:
    simulator = active()
    properties = Properties.of(simulator)
    device = {
        "arch": simulator.target,
        "bus_width": properties.memory_bus_width,
        "clock_rate": properties.clock_rate,
        "memory_clock_rate": properties.memory_clock_rate,
        "num_sms": properties.multi_processor_count,
    }
    frames = list(session.root.walk())
    # Proton's viewer takes the names of the metrics from the root.
    session.root.metrics.update({name: 0 for _, each in frames for name in each.metrics})
    tree = session.root.as_hatchet() | {"metrics": dict(session.root.metrics)}
    text = json.dumps([tree, {"HIP": {"0": device}}], indent=2)
    write_files(session.path.parent, {session.path.name: text.encode()})
    print(f"{session.path} has these times, which are {simulator.clock.caveat}:")
    for path, frame in frames:
        if count := frame.metrics["count"]:
            print(f"  {frame.metrics[TIME] / count / 1000:10.2f} us, {count:6} times: {path}")


@functools.cache
def profiler() -> Profiler:
    return Profiler()


def install(_module: Any) -> None:
    from triton._C.libproton import proton

    for name in vars(Profiler):
        if not name.startswith("_") and hasattr(proton, name):
            replace(proton, name, getattr(profiler(), name))
