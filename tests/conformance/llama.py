"""llama.cpp's test-backend-ops, which compares each operation of the HIP backend with the CPU's."""

import math
import mmap
import re
from collections import defaultdict
from pathlib import Path

from batch import Batch
from debian import Installation, SetupError
from process import Process
from sampling import draw
from suite import Command, Job, Outcome, Result, Sample, Suite

PROGRAM = "usr/libexec/x86_64-linux-gnu/llama.cpp-tests/test-backend-ops"
ENDING = re.compile(r"  (\w+\(.*\)): (OK|FAIL|not supported)")
OUTCOMES = {"OK": Outcome.PASSED, "FAIL": Outcome.FAILED, "not supported": Outcome.SKIPPED}
# Their names share an argument, which Linux limits to 128 KiB.
MOST_CASES_IN_A_JOB = 300

# The parameters that multiply a case's work, besides the shapes of its tensors.
EXTENTS = re.compile(
    r"[mnkr]|[bn]s|nr(23)?|batch_dims|hsk|nh|kv|nb|d_state|head_(count|dim|size)|"
    r"n_(mats|head|seqs|seq_tokens|tokens?|embd|hc|experts?_used)|[IK][CDHW]|OC"
)
MOST_ELEMENTS = 1 << 19
MOST_PRODUCTS = 1 << 24
# The first use of one of these takes seconds, for a table that the CPU quantises with. They count as large.
SLOW_TYPES = re.compile(r"=iq[12]_")
TURNS = {
    "MUL_MAT": 24,
    "MUL_MAT_ID": 8,
    "FLASH_ATTN_EXT": 12,
    "MUL_MAT_VEC_FUSION": 4,
    "CPY": 3,
    "SET_ROWS": 2,
}


def backends(installation: Installation) -> Path:
    """The program loads the backends of the folder that it starts in."""
    return installation.libraries / "ggml/backends0"


def size(case: str) -> float:
    """As a share of the largest that is drawn by default."""
    values = {
        name: math.prod(max(1, int(number)) for number in re.findall(r"\d+", value))
        for name, value in re.findall(r"(\w+)=(\[[\d,]+\]|\d+)(?=[,)])", case)
    }
    shapes = [value for name, value in values.items() if re.match(r"ne(_|$)", name)]
    work = max(shapes, default=1) * math.prod(
        value for name, value in values.items() if EXTENTS.fullmatch(name)
    )
    if case.startswith(("CONV", "IM2COL")):
        return work * math.isqrt(values.get("ne_kernel", 1)) / MOST_PRODUCTS * 4
    if shapes or case.startswith(("GET_ROWS", "DSV4", "MOE")):
        return work / MOST_ELEMENTS
    # With few columns, making and quantising the matrix costs more than the product.
    return work * max(1, 16 / values.get("n", values.get("nb", 16))) / MOST_PRODUCTS


class Operations(Batch):
    def __init__(self, sample: Sample, cases: list[str]) -> None:
        super().__init__(cases, sample.timeout)
        self._sample = sample

    def command(self, cases: list[str]) -> Command:
        installation = self._sample.installation
        words = self._sample.under_exec(
            installation.root / PROGRAM, "test", "-b", "ROCm0", "-o", ",".join(cases)
        )
        library = next((installation.libraries / "rocblas").glob("4*/library"))
        # On a failure it would otherwise start a debugger, whose output hides the cause.
        environment = {"ROCBLAS_TENSILE_LIBPATH": str(library), "GGML_NO_BACKTRACE": "1"}
        return Command(words, backends(installation), environment)

    def verdict(self, line: str) -> tuple[str, Outcome] | None:
        ending = ENDING.search(line)
        return (ending[1], OUTCOMES[ending[2]]) if ending else None


class Llama(Suite):
    name = "llama.cpp"
    packages = ("llama.cpp-tests", "libggml0-backend-hip", "libggml0-backend-blas")
    quick_cases = 60

    def __init__(self) -> None:
        self._cases: list[str] = []

    def targets(self, installation: Installation) -> set[str]:
        with open(backends(installation) / "libggml-hip.so", "rb") as file:
            library = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        bundle = library.find(b"__CLANG_OFFLOAD_BUNDLE__")
        return {
            name.decode() for name in re.findall(rb"amdhsa--(gfx[0-9a-f]+)", library[bundle : bundle + 4096])
        }

    def jobs(self, sample: Sample) -> list[Job]:
        self._cases = self._cases or list_cases(sample)
        groups: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for case in self._cases:
            types = " ".join(re.findall(r"type\w*=\w+", case))
            groups[case.partition("(")[0]][types].append(case)
        # The products have most of the kernels, one for each type of weights, so they take more turns.
        operations = {
            f"{name} {turn}": list(by_types.values())
            for name, by_types in groups.items()
            for turn in range(TURNS.get(name, 1))
        }
        taken, too_large = draw(
            operations,
            sample.cases,
            sample.random,
            lambda case: max(size(case), 2 if SLOW_TYPES.search(case) else 0) <= sample.size,
        )
        chosen = set(taken)
        ordered = [case for case in self._cases if case in chosen]
        starts = range(0, len(ordered), MOST_CASES_IN_A_JOB)
        return [
            lambda: (Result(case, Outcome.TOO_LARGE) for case in too_large),
            *(Operations(sample, ordered[first : first + MOST_CASES_IN_A_JOB]).run for first in starts),
        ]


def list_cases(sample: Sample) -> list[str]:
    """The program's own list lacks the fused operations. A backend that has few operations names all."""
    installation = sample.installation
    command = Command(
        installation.command(installation.root / PROGRAM, "test", "-b", "BLAS"), backends(installation)
    )
    with Process(command, sample.timeout) as process:
        cases = [ending[1] for line in process if (ending := ENDING.search(line))]
    if process.exit_code is None or not cases:
        raise SetupError(f"this lists no cases, or not in time: {command}")
    return list(dict.fromkeys(cases))
