"""Runs the cases of a GoogleTest program."""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from batch import Batch
from process import Process
from suite import Command, Outcome, Result, Sample

# The lines of the closing summary have no time.
ENDING = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] ([^\s,]+).* \(\d+ ms\)$")
OUTCOMES = {"OK": Outcome.PASSED, "FAILED": Outcome.FAILED, "SKIPPED": Outcome.SKIPPED}


class GoogleTest:
    def __init__(
        self, sample: Sample, program: Path, arguments: list[str], environment: dict[str, str]
    ) -> None:
        self.sample = sample
        self._program = program
        self._arguments = arguments
        self._environment = environment

    def command(self, *options: str, check: bool = True) -> Command:
        words = self.sample.under_exec(self._program, *self._arguments, *options, check=check)
        return Command(words, self.sample.folder, self._environment)

    def run(self, pattern: str, choose: Callable[[list[str]], list[str]] = list) -> Iterator[Result]:
        """Runs those that `choose` picks of the cases that match `pattern`."""
        listing = self.command("--gtest_list_tests", f"--gtest_filter={pattern}", check=False)
        with Process(listing, self.sample.timeout) as process:
            lines = list(process)
        cases = listed_cases(lines)
        if process.exit_code != 0 or not cases:
            yield Result("the list of cases", Outcome.FAILED, "\n".join(lines), listing)
            return
        chosen = set(choose(cases))
        yield from Cases(self, [case for case in cases if case in chosen]).run()


def listed_cases(lines: list[str]) -> list[str]:
    cases = []
    group = None
    for line in lines:
        if heading := re.fullmatch(r"([\w/]+\.)(  # .*)?", line):
            group = heading[1]
        elif group and (case := re.fullmatch(r"  ([\w/]+)(  # .*)?", line)):
            cases.append(group + case[1])
    return [case for case in cases if "DISABLED_" not in case]


class Cases(Batch):
    def __init__(self, program: GoogleTest, cases: list[str]) -> None:
        super().__init__(cases, program.sample.timeout)
        self._program = program

    def command(self, cases: list[str]) -> Command:
        option = "--gtest_filter=" + ":".join(cases)
        if len(cases) == 1:
            return self._program.command(option)
        # Linux limits an argument to 128 KiB.
        file = self._program.sample.folder / f"{hashlib.sha256(option.encode()).hexdigest()[:12]}.flags"
        file.write_text(option + "\n")
        # rocblas-test adds a filter of its own, unless it sees one among its arguments.
        return self._program.command("--gtest_filter=*", f"--gtest_flagfile={file}")

    def verdict(self, line: str) -> tuple[str, Outcome] | None:
        ending = ENDING.search(line)
        return (ending[2], OUTCOMES[ending[1]]) if ending else None
