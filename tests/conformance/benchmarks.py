"""rocblas-bench and hipblaslt-bench under --time: what they print must be what gfxsim predicts."""

import re
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import hipblaslt
from debian import Installation
from process import Process
from rocblas import Rocblas
from suite import Command, Job, Outcome, Result, Sample, Suite

# A row of gfxsim's table of kernels, but for the one that fills the matrices.
PREDICTION = re.compile(r"(?: +\d+){3} +([\d.]+) +[\d.]+  (?!fill_kernel)")
ITERATIONS = 2
ROCBLAS_BENCH = "librocblas5-bench/rocblas-bench"
HIPBLASLT_BENCH = "libhipblaslt1-bench/hipblaslt-bench"


@dataclass(frozen=True)
class Benchmark:
    program: str
    arguments: str
    environment: dict[str, str]


class Benchmarks(Suite):
    name = "benchmarks"
    packages = ("librocblas5-bench", "libhipblaslt1-bench")
    quick_cases = 1

    def __init__(self, rocblas: Rocblas) -> None:
        self._rocblas = rocblas

    def targets(self, installation: Installation) -> set[str]:
        """rocblas-bench takes seconds to load all its kernels, so only the targets of both are run."""
        return hipblaslt.Hipblaslt().targets(installation)

    def jobs(self, sample: Sample) -> list[Job]:
        installation = sample.installation
        rocblas = {"ROCBLAS_TENSILE_LIBPATH": str(self._rocblas.library(installation))}
        lite = hipblaslt.environment(installation)
        # Some of these time with events, and some with the host's clock. FREQ asks for the device's clocks.
        benchmarks = [
            Benchmark(ROCBLAS_BENCH, "-f gemm -r s", rocblas | {"ROCBLAS_BENCH_FREQ": "1"}),
            Benchmark(ROCBLAS_BENCH, "-f gemm_strided_batched -r h", rocblas),
            Benchmark(ROCBLAS_BENCH, "-f gemv -r d", rocblas),
            Benchmark(ROCBLAS_BENCH, "-f axpy -r s", rocblas),
            Benchmark(HIPBLASLT_BENCH, "-r f16_r", lite | {"HIPBLASLT_BENCH_FREQ": "1"}),
            Benchmark(HIPBLASLT_BENCH, "-r f16_r --use_gpu_timer", lite),
        ]
        chosen = sample.random.sample(benchmarks, min(sample.cases, len(benchmarks)))
        return [partial(run, sample, benchmark) for benchmark in chosen]


def run(sample: Sample, benchmark: Benchmark) -> list[Result]:
    arguments = f"{benchmark.arguments} -m 128 -n 128 -k 128 -i {ITERATIONS} -j {ITERATIONS}"
    program = sample.installation.root / "usr/libexec/rocm" / benchmark.program
    words = sample.under_exec(program, *arguments.split(), options=["--time"])
    command = Command(words, sample.folder, benchmark.environment)
    with Process(command, sample.timeout) as process:
        lines = list(process)
    passed = process.exit_code == 0 and prints_prediction(lines)
    outcome = Outcome.PASSED if passed else Outcome.TIMED_OUT if process.timed_out else Outcome.FAILED
    return [Result(f"{program.name} {arguments}", outcome, "\n".join(lines), command)]


def prints_prediction(lines: list[str]) -> bool:
    """The programs print a row of names and a row of values. As many calls warm up as are timed."""
    expected = sum(float(row[1]) for line in lines if (row := PREDICTION.match(line))) / (2 * ITERATIONS)
    for names, values in pairwise(lines):
        printed = dict(zip(map(str.strip, names.split(",")), values.split(","), strict=False))
        if "us" in printed:
            # The host's clock is read in whole microseconds.
            return expected > 0 and abs(float(printed["us"]) - expected) <= 1 / ITERATIONS + expected / 100
    return False
