"""What the test programs of rocBLAS and hipBLASLt share: each reads its cases from a file of records."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from debian import Installation
from googletest import GoogleTest
from records import Records
from sampling import draw
from suite import Job, Outcome, Result, Sample, Suite

MOST_CASES_IN_A_JOB = 400


def tensile_targets(library: Path) -> set[str]:
    return {
        name for file in library.glob("TensileLibrary_lazy_*") for name in re.findall(r"gfx\w+", file.name)
    }


class BlasSuite(Suite):
    # The fields that the records of a group share, and the one that says which groups take turns as one.
    grouped_by: tuple[str, ...]
    function_field: str
    # GoogleTest's pattern for the cases that come from records.
    pattern = "_/*"

    def __init__(self) -> None:
        self._records: Records | None = None
        self._groups: list[list[int]] = []

    @abstractmethod
    def open(self, installation: Installation) -> Records: ...

    @abstractmethod
    def program(self, sample: Sample, data: Path) -> GoogleTest: ...

    @abstractmethod
    def applies(self, records: Records, record: int, target: str) -> bool:
        """Whether the library tests the record's group on that target."""

    @abstractmethod
    def size(self, records: Records, record: int) -> float:
        """As a share of the largest that is drawn by default."""

    def jobs(self, sample: Sample) -> list[Job]:
        if self._records is None:
            self._records = self.open(sample.installation)
            self._groups = self._records.groups(*self.grouped_by)
        records = self._records
        functions = defaultdict(list)
        for group in self._groups:
            if self.applies(records, group[0], sample.target):
                functions[records.text(group[0], self.function_field)].append(group)
        taken, too_large = draw(
            functions, sample.cases, sample.random, lambda record: self.size(records, record) <= sample.size
        )
        jobs: list[Job] = [lambda: (Result(records.text(at, "name"), Outcome.TOO_LARGE) for at in too_large)]
        for first in range(0, len(taken), MOST_CASES_IN_A_JOB):
            part = taken[first : first + MOST_CASES_IN_A_JOB]
            data = sample.folder / f"{first}.data"
            records.write(data, part)
            jobs.append(partial(self._run, self.program(sample, data), len(part)))
        return jobs

    def _run(self, program: GoogleTest, count: int) -> Iterator[Result]:
        names = set()
        for result in program.run(self.pattern):
            names.add(result.case)
            yield result
        # The program makes no case of a record whose types it was built without.
        yield from [Result("a record that makes no case", Outcome.SKIPPED)] * (count - len(names))
