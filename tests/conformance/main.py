"""Runs samples of the tests of rocBLAS, hipBLASLt and llama.cpp; see tests/conformance/README.md."""

import argparse
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import hipblaslt
import process
from benchmarks import Benchmarks
from debian import Installation, SetupError, output_of
from library_kernels import LibraryKernels
from llama import Llama
from rocblas import Rocblas
from suite import Job, Outcome, Sample, Suite
from tally import Tally

ROCBLAS = Rocblas("rocblas", 5)
USUAL_SUITES: list[Suite] = [
    ROCBLAS,
    hipblaslt.Hipblaslt(),
    hipblaslt.HipblasltOperations(),
    Llama(),
    Benchmarks(ROCBLAS),
    LibraryKernels("rocblas-kernels", ROCBLAS.packages[0], ROCBLAS.library),
    LibraryKernels("hipblaslt-kernels", hipblaslt.Hipblaslt.packages[0], hipblaslt.library),
]
SUITES = {suite.name: suite for suite in [*USUAL_SUITES, Rocblas("rocblas-6", 4)]}
# Without --quick, so many times more cases are drawn.
FULL_FACTOR = 10
FULL_SIZE = 4
SKIPPED = 77


def names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip().lower() for name in text.split(",")))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("it must be at least 1")
    return int(text)


def parse_options() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gfxsim-conformance"
    parser = argparse.ArgumentParser(prog="scripts/conformance", description=__doc__)
    add = parser.add_argument
    add("--quick", action="store_true", help="a small sample, for under 10 minutes on 2 cores")
    add("--seed", type=int, default=1, help="chooses the sample (1)")
    add("--cases", type=positive, metavar="N", help="how many to draw for each suite and target")
    add(
        "--size",
        type=positive,
        metavar="N",
        help=f"the limit on a case's size: 1 with --quick, or else {FULL_SIZE}",
    )
    add("--suites", type=names, metavar="A,B", help=f"of {', '.join(SUITES)} (all but the last)")
    add(
        "--targets",
        type=names,
        metavar="A,B",
        help="such as gfx90a,gfx1201 (all that a library is built for)",
    )
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), metavar="N", help="processes at once")
    add("--timeout", type=positive, default=300, metavar="SECONDS", help="for one case (300)")
    add("--check", action="store_true", help="runs every check on each launch, as `gfxsim exec --check`")
    add("--verbose", action="store_true", help="names every case, and shows the known faults")
    add("--gfxsim", type=Path, default=Path(__file__).parents[2] / "build/gfxsim", metavar="PROGRAM")
    folder = os.environ.get("GFXSIM_CONFORMANCE") or cache
    add(
        "--folder", type=Path, default=folder, help=f"for the packages ($GFXSIM_CONFORMANCE, or else {cache})"
    )
    add("--mirror", metavar="URL", help="of Debian (the one that this machine's apt uses)")
    installing = parser.add_mutually_exclusive_group().add_argument
    installing("--install", action="store_true", help="only installs the packages, or brings them up to date")
    installing("--no-install", action="store_true", help=f"exits with {SKIPPED} if a package is missing")
    return parser.parse_args()


def require_known(kind: str, given: list[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise SetupError(f"there is no {kind} '{name}'; there are {', '.join(known)}")


def modelled_targets(gfxsim: Path) -> list[str]:
    return [target["name"] for target in json.loads(output_of(gfxsim, "targets", "--json"))["targets"]]


def run_jobs(jobs: list[tuple[str, str, Job]], workers: int, tally: Tally) -> None:
    def run(suite: str, target: str, job: Job) -> None:
        for result in job():
            tally.add(suite, target, result)

    pool = ThreadPoolExecutor(workers)
    try:
        for future in [pool.submit(run, *job) for job in jobs]:
            future.result()
    finally:
        process.interrupted.set()
        pool.shutdown(cancel_futures=True)


def run_suites(
    options: argparse.Namespace, installation: Installation, suites: list[Suite], targets: list[str]
) -> int:
    started = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=installation.folder))
    tally = Tally(options.verbose)
    try:
        jobs: list[tuple[str, str, Job]] = []
        for suite in suites:
            built_for = suite.targets(installation)
            for target in (target for target in targets if target in built_for):
                sample = Sample(
                    installation=installation,
                    gfxsim=options.gfxsim,
                    target=target,
                    random=Random(f"{options.seed} {suite.name} {target}"),
                    cases=options.cases or suite.quick_cases * (1 if options.quick else FULL_FACTOR),
                    size=options.size or (1 if options.quick else FULL_SIZE),
                    check=options.check,
                    timeout=options.timeout,
                    folder=folder / f"{suite.name}-{target}",
                )
                sample.folder.mkdir()
                jobs += [(suite.name, target, job) for job in suite.jobs(sample)]
        if not jobs:
            raise SetupError(f"none of these suites' libraries is built for {', '.join(targets)}")
        run_jobs(jobs, options.jobs, tally)
    finally:
        failures = tally.total(Outcome.FAILED) + tally.total(Outcome.TIMED_OUT)
        # The commands that repeat failures need their files.
        if not failures and not options.verbose:
            shutil.rmtree(folder)
    print(tally.table([suite.name for suite in suites], targets))
    usage = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    cpu_seconds = sum(each.ru_utime + each.ru_stime for each in usage)
    print(
        f"Seed {options.seed} took {time.monotonic() - started:.0f} s, and {cpu_seconds:.0f} s of CPU time."
    )
    return 1 if failures or not tally.total(Outcome.PASSED) else 0


def main() -> int:
    options = parse_options()
    require_known("suite", options.suites or [], list(SUITES))
    suites = [SUITES[name] for name in options.suites] if options.suites else USUAL_SUITES
    options.gfxsim = Path(shutil.which(options.gfxsim) or options.gfxsim).absolute()
    modelled = [] if options.install else modelled_targets(options.gfxsim)
    require_known("modelled target", [] if options.install else options.targets or [], modelled)

    installation = Installation(options.folder.absolute())
    packages = list(dict.fromkeys(package for suite in suites for package in suite.packages))
    missing = [package for package in packages if options.install or installation.version(package) is None]
    if missing and options.no_install:
        print(f"skipped: {installation.folder} lacks {', '.join(missing)}; run scripts/conformance --install")
        return SKIPPED
    if missing:
        print(f"Installing {', '.join(missing)} in {installation.folder}", flush=True)
        installation.install(missing, options.mirror)
    print(", ".join(f"{package} {installation.version(package)}" for package in packages), flush=True)
    return 0 if options.install else run_suites(options, installation, suites, options.targets or modelled)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except (SetupError, OSError) as error:
        print(f"scripts/conformance: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
