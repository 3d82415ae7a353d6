"""Kernels drawn from a library's files, each validated by `gfxsim run` with no launch file."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from blas_suite import tensile_targets
from debian import Installation, output_of
from process import Process
from suite import Command, Job, Outcome, Result, Sample, Suite

REFUSED = 2


class LibraryKernels(Suite):
    quick_cases = 6

    def __init__(self, name: str, package: str, library: Callable[[Installation], Path]) -> None:
        self.name = name
        self.packages = (package,)
        self._library = library

    def targets(self, installation: Installation) -> set[str]:
        return tensile_targets(self._library(installation))

    def jobs(self, sample: Sample) -> list[Job]:
        """Each file is as likely as any other, so that rare types are drawn too."""
        folder = self._library(sample.installation)
        files = sorted(
            file for file in folder.glob(f"TensileLibrary*_{sample.target}*") if file.suffix != ".dat"
        )
        random = sample.random
        return [partial(run, sample, random.choice(files), random.random()) for _ in range(sample.cases)]


def run(sample: Sample, file: Path, place: float) -> list[Result]:
    kernels = json.loads(output_of(sample.gfxsim, "inspect", file, "--list", "--json"))["kernels"]
    products = [kernel["number"] for kernel in kernels if "Cijk_A" in kernel["name"]]
    number = products[int(place * len(products))]
    verb = "check" if sample.check else "run"
    words = [str(sample.gfxsim), verb, str(file), "--kernel", str(number), "--threads", "1"]
    command = Command(words, sample.folder)
    with Process(command, sample.timeout) as process:
        output = "\n".join(process)
    outcomes = {0: Outcome.PASSED, REFUSED: Outcome.SKIPPED, None: Outcome.TIMED_OUT}
    outcome = outcomes.get(process.exit_code, Outcome.FAILED)
    return [Result(f"kernel {number} of {file.name}", outcome, output, command)]
