"""Counts results, prints each failure as it comes, and makes the closing table."""

import re
import threading
from collections import Counter, defaultdict

from known_faults import find_known_fault
from suite import Outcome, Result

# Empty lines, and gfxsim's table of kernels.
NOISE = re.compile(r"\s*$|( +\d+){3} ")
SHOWN_LINES = 20
SHOWN_CHARACTERS = 300


class Tally:
    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose
        self._lock = threading.Lock()
        self._counts: dict[tuple[str, str], Counter[Outcome]] = defaultdict(Counter)
        self._known_faults: Counter[str] = Counter()

    def add(self, suite: str, target: str, result: Result) -> None:
        fault = find_known_fault(suite, target, result) if result.outcome is Outcome.FAILED else None
        outcome = Outcome.KNOWN_FAULT if fault else result.outcome
        is_bad = outcome in (Outcome.FAILED, Outcome.TIMED_OUT)
        report = f"{fault.name if fault else outcome.value}: {suite} on {target}: {result.case}"
        if is_bad or (fault and self._verbose):
            lines = [line[:SHOWN_CHARACTERS] for line in result.output.splitlines() if not NOISE.match(line)]
            report += "".join(f"\n    {line}" for line in lines[-SHOWN_LINES:])
            report += f"\n  To run it again: {result.command}\n"
        with self._lock:
            self._counts[suite, target][outcome] += 1
            if fault:
                self._known_faults[fault.name] += 1
            if is_bad or self._verbose:
                print(report, flush=True)

    def total(self, outcome: Outcome) -> int:
        return sum(counts[outcome] for counts in self._counts.values())

    def table(self, suites: list[str], targets: list[str]) -> str:
        def cell(counts: Counter[Outcome] | None) -> str:
            return "" if counts is None else " / ".join(str(counts[outcome]) for outcome in Outcome)

        rows = [["target", *suites]]
        for target in targets:
            cells = [cell(self._counts.get((suite, target))) for suite in suites]
            if any(cells):
                rows.append([target, *cells])
        sums = (
            sum((self._counts.get((suite, each), Counter()) for each in targets), Counter())
            for suite in suites
        )
        rows.append(["all", *map(cell, sums)])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        legend = " / ".join(outcome.value for outcome in Outcome)
        lines += ["", f"Each cell is {legend}. An empty one was not run."]
        lines += [
            f"Known library fault {name}: {count}" for name, count in sorted(self._known_faults.items())
        ]
        return "\n".join(lines)
