"""Failures that are the libraries' own. docs/conformance.md has the evidence for each."""

import re
from dataclasses import dataclass

from suite import Result


@dataclass(frozen=True)
class KnownFault:
    """A failure is this fault if each of the regular expressions is found in what it is named for."""

    name: str
    suite: str
    target: str
    case: str
    output: str


KNOWN_FAULTS: tuple[KnownFault, ...] = ()


def find_known_fault(suite: str, target: str, result: Result) -> KnownFault | None:
    for fault in KNOWN_FAULTS:
        pairs = (
            (fault.suite, suite),
            (fault.target, target),
            (fault.case, result.case),
            (fault.output, result.output),
        )
        if all(re.search(pattern, text) for pattern, text in pairs):
            return fault
    return None
