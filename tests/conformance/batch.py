"""Runs many cases in one process, and starts another for the rest when a case brings it down."""

import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator

from process import Process
from suite import Command, Outcome, Result

# After one of these, a case has not done what it meant to, whatever its own verdict.
STOPPED = re.compile(
    r"gfxsim: .*\(hipError(IllegalAddress|LaunchFailure|LaunchTimeOut|NotSupported|Assert)\)"
)
MOST_LINES = 200


class Batch(ABC):
    def __init__(self, cases: list[str], timeout: float) -> None:
        """`cases` are in the order in which the program runs them."""
        self._cases = cases
        self._timeout = timeout

    @abstractmethod
    def command(self, cases: list[str]) -> Command: ...

    @abstractmethod
    def verdict(self, line: str) -> tuple[str, Outcome] | None:
        """The case that this line of output ends, if it ends one."""

    def run(self) -> Iterator[Result]:
        pending = dict.fromkeys(self._cases)
        while pending:
            yield from self._run_once(pending)

    def _run_once(self, pending: dict[str, None]) -> Iterator[Result]:
        """Takes at least one case from `pending`."""
        command = self.command(list(pending))
        lines: deque[str] = deque(maxlen=MOST_LINES)
        stopped = failed = False

        def result(case: str, outcome: Outcome) -> Result:
            pending.pop(case, None)
            return Result(case, outcome, "\n".join(lines), self.command([case]))

        with Process(command, self._timeout) as process:
            for line in process:
                lines.append(line)
                stopped |= STOPPED.search(line) is not None
                if (verdict := self.verdict(line)) is None:
                    continue
                process.progress()
                case, outcome = verdict[0], Outcome.FAILED if stopped else verdict[1]
                # A program may have two cases of one name.
                if case in pending or outcome is Outcome.FAILED:
                    yield result(case, outcome)
                if stopped:
                    return
                failed |= outcome is Outcome.FAILED
                lines.clear()
        ending = Outcome.TIMED_OUT if process.timed_out else Outcome.FAILED
        if pending:
            yield result(next(iter(pending)), ending)
        elif process.exit_code != 0 and not failed:
            # The findings of --check come at the end, as does a crash in a destructor.
            yield Result("the process as a whole", ending, "\n".join(lines), command)
