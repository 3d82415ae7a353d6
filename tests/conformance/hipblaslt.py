"""hipblaslt-test: matrix products with their epilogues and groups, and the operations beside them."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

from blas_suite import BlasSuite, tensile_targets
from debian import Installation
from googletest import GoogleTest
from records import Records
from sampling import draw
from suite import Job, Sample, Suite

TESTS = "usr/libexec/rocm/libhipblaslt1-tests"
MOST_ELEMENTS = 1 << 20
MOST_PRODUCTS = 1 << 25


def library(installation: Installation) -> Path:
    """The folder of its TensileLite kernels."""
    return installation.libraries / "hipblaslt/library"


def environment(installation: Installation) -> dict[str, str]:
    return {
        "HIPBLASLT_TENSILE_LIBPATH": str(library(installation)),
        "HIPBLASLT_EXT_OP_LIBRARY_PATH": str(library(installation) / "hipblasltExtOpLibrary.dat"),
    }


def test_program(sample: Sample, data: Path) -> GoogleTest:
    program = sample.installation.root / TESTS / "hipblaslt-test"
    return GoogleTest(sample, program, ["--data", str(data)], environment(sample.installation))


def open_records(installation: Installation) -> Records:
    folder = next(installation.root.glob("usr/share/hipblaslt/*/test"))
    declared = (folder / "hipblaslt_common.yaml").read_text().partition("\nArguments:")[2]
    return Records(folder / "hipblaslt_gtest.data", re.findall(r"^ +- (\w+):", declared, re.MULTILINE))


class Hipblaslt(BlasSuite):
    name = "hipblaslt"
    packages = ("libhipblaslt1-tests",)
    grouped_by = ("name", "category", "a_type", "d_type", "gpu_arch", "gpu_arch_exclude")
    function_field = "name"
    quick_cases = 40

    def targets(self, installation: Installation) -> set[str]:
        return tensile_targets(library(installation))

    def open(self, installation: Installation) -> Records:
        return open_records(installation)

    def program(self, sample: Sample, data: Path) -> GoogleTest:
        return test_program(sample, data)

    def applies(self, records: Records, record: int, target: str) -> bool:
        wanted, excluded = (records.text(record, field) for field in ("gpu_arch", "gpu_arch_exclude"))
        number = target.removeprefix("gfx")
        return re.search(wanted, number) is not None and not (excluded and re.search(excluded, number))

    def size(self, records: Records, record: int) -> float:
        def value(field: str) -> int:
            return max(1, records.number(record, field))

        m, n, k = value("M"), value("N"), value("K")
        count = value("batch_count") * value("grouped_gemm")
        # Some cases run every kernel that can solve the problem.
        solutions = records.number(record, "requested_solution_num")
        runs = 100 if solutions < 0 or records.number(record, "algo_method") != 0 else max(1, solutions)
        return count * max(max(m * n, m * k, n * k) / MOST_ELEMENTS, runs * m * n * k / MOST_PRODUCTS)


class HipblasltOperations(Suite):
    """Softmax, layer norm, amax and matrix transforms, whose cases are built into the program."""

    name = "hipblaslt-ops"
    packages = ("libhipblaslt1-tests",)
    quick_cases = 10

    def targets(self, installation: Installation) -> set[str]:
        return tensile_targets(library(installation))

    def jobs(self, sample: Sample) -> list[Job]:
        no_records = sample.folder / "none.data"
        open_records(sample.installation).write(no_records, [])

        def choose(cases: list[str]) -> list[str]:
            tests = defaultdict(list)
            for case in cases:
                tests[re.sub(r"/\d+$", "", case)].append(case)
            return draw({name: [each] for name, each in tests.items()}, sample.cases, sample.random, bool)[0]

        return [partial(test_program(sample, no_records).run, "-_/*:GoogleTestVerification*", choose)]
