"""Work that is put off until something needs its result. Most of a benchmark's is never needed."""

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from .memory import Storage
from .pytorch import blocks

MOST_WAITING = 4096

Undo = Callable[[], object]


@dataclass(eq=False)
class Work:
    """A launch, or an operation of PyTorch."""

    run: Callable[[], Undo | None]
    reads: Collection[Storage]
    writes: Collection[Storage]
    # Within `predict`, where what has to run is undone at the end.
    undos: list[Undo] | None = field(default=None)


def overlap(some: Collection[Storage], others: Collection[Storage]) -> bool:
    return any(one.start < other.end and other.start < one.end for one in some for other in others)


class Backlog:
    def __init__(self) -> None:
        self._waiting: list[Work] = []
        self._after_pruning = 0
        self._benchmarks = 0
        self._undos: list[Undo] | None = None
        self._lock = threading.RLock()
        # While a graph is captured, what it is to do at each replay.
        self.captured: list[Callable[[], None]] | None = None

    @property
    def is_deferring(self) -> bool:
        return self._benchmarks != 0

    @property
    def is_tentative(self) -> bool:
        return self._undos is not None

    @contextlib.contextmanager
    def deferring(self) -> Iterator[None]:
        """What is still waiting at its end goes on waiting."""
        self._benchmarks += 1
        self.tell_pytorch()
        try:
            yield
        finally:
            self._benchmarks -= 1
            self._prune()

    @contextlib.contextmanager
    def tentatively(self) -> Iterator[None]:
        """No launch within it leaves a trace."""
        outer, undos = self._undos, list[Undo]()
        self._undos = undos
        self.tell_pytorch()
        try:
            yield
        finally:
            self._undos = outer
            self._keep([each for each in self._waiting if each.undos is not undos])
            for undo in reversed(undos):
                undo()

    @contextlib.contextmanager
    def capturing(self, steps: list[Callable[[], None]]) -> Iterator[None]:
        self.captured = steps
        self.tell_pytorch()
        try:
            yield
        finally:
            self.captured = None
            self.tell_pytorch()

    def add(self, work: Work) -> None:
        with self._lock:
            work.undos = self._undos
            self._keep([*self._waiting, work])
            if len(self._waiting) > 2 * self._after_pruning + 16:
                self._prune()
            if len(self._waiting) > MOST_WAITING:
                self.finish()

    def run_now(self, work: Work) -> None:
        self.finish(work.reads, work.writes)
        work.undos = self._undos
        self._run(work)

    def will_write(self, storages: Collection[Storage]) -> bool:
        return any(overlap(each.writes, storages) for each in self._waiting)

    def finish(self, reads: Collection[Storage] | None = None, writes: Collection[Storage] = ()) -> None:
        """Runs what has to come before those reads and writes; without any, all that matters."""
        if not self._waiting:
            return
        with self._lock:
            if reads is None:
                self._prune()
            used = {(each.start, each.end): each for each in (*(reads or ()), *writes)}
            written = {(each.start, each.end): each for each in writes}
            due = []
            for work in reversed(self._waiting):
                if (
                    reads is None
                    or overlap(work.writes, used.values())
                    or overlap(work.reads, written.values())
                ):
                    due.append(work)
                    used |= {(each.start, each.end): each for each in (*work.reads, *work.writes)}
                    written |= {(each.start, each.end): each for each in work.writes}
            while due:
                work = due.pop()
                self._waiting.remove(work)
                self.tell_pytorch()
                self._run(work)

    def tell_pytorch(self) -> None:
        blocks.host.has_backlog = bool(self._waiting)
        blocks.host.defers = self.is_deferring and not self.is_tentative
        blocks.host.captures = self.captured is not None

    @staticmethod
    def _run(work: Work) -> None:
        undo = work.run()
        if undo is not None and work.undos is not None:
            work.undos.append(undo)

    def _keep(self, waiting: list[Work]) -> None:
        self._waiting = waiting
        self.tell_pytorch()

    def _prune(self) -> None:
        """Drops the work whose results no tensor holds, and no other work reads."""
        with self._lock:
            needed: set[int] = set()
            kept = []
            for work in reversed(self._waiting):
                if any(
                    each.start in needed or not each.block or each.block.state.is_owned
                    for each in work.writes
                ):
                    kept.append(work)
                    needed.update(each.start for each in (*work.reads, *work.writes))
            self._keep(kept[::-1])
            self._after_pruning = len(kept)


backlog = Backlog()
