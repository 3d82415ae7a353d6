"""What a suite is given, and what it gives back."""

import enum
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from debian import Installation


class Outcome(enum.Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    KNOWN_FAULT = "known library faults"
    TIMED_OUT = "timed out"
    TOO_LARGE = "left out for size"


@dataclass(frozen=True)
class Command:
    words: list[str]
    folder: Path
    environment: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join(["env", "-C", str(self.folder), *settings, *self.words])


@dataclass(frozen=True)
class Result:
    case: str
    outcome: Outcome
    output: str = ""
    command: Command | None = None  # that runs this case alone


@dataclass(frozen=True)
class Sample:
    """One suite on one target."""

    installation: Installation
    gfxsim: Path
    target: str
    random: Random
    cases: int  # how many to draw
    size: float  # what the suite's limits on the size of a case are multiplied by
    check: bool
    timeout: float  # in seconds, for one case
    folder: Path  # for its files, which the commands of its failures may need

    def under_exec(
        self, program: Path, *arguments: str, options: Iterable[str] = (), check: bool = True
    ) -> list[str]:
        """`check` is false for a program that will launch nothing, which `--check` would refuse."""
        words = [str(self.gfxsim), "exec", "--target", self.target, "--threads", "1", *options]
        if self.check and check:
            words.append("--check")
        return [*words, "--", *self.installation.command(program, *arguments)]


# A job runs on one core, and gives the result of each of its cases as that ends.
Job = Callable[[], Iterable[Result]]


class Suite(ABC):
    name: str
    packages: tuple[str, ...]  # the first gives the version that is shown
    quick_cases: int  # for each target

    @abstractmethod
    def targets(self, installation: Installation) -> set[str]:
        """Those that the library is built for."""

    @abstractmethod
    def jobs(self, sample: Sample) -> list[Job]:
        """Draws the cases. Jobs run side by side, so all use of `sample.random` belongs here."""
