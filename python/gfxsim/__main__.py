"""`python -m gfxsim --target T script.py` runs a program that is written for a GPU."""

import argparse
import json
import os
import sys
from pathlib import Path

from . import library, program
from .program import SETTINGS_VARIABLE, Error, InputError

EXAMPLES = """examples:
  python -m gfxsim --target gfx942 train.py --steps 2
  python -m gfxsim --target mi355x --check -m pytest tests/"""

# Those that go to each launch as they are.
LAUNCH_OPTIONS = {
    "--explain NAME:I,J": "show how a kernel computed this element of its argument NAME",
    "--kinds LIST": "run only these kinds of checks",
    "--suppress WHAT": "accept findings: a kind or rule, a FILE:LINE, or both, as in race@kernel.py:42",
    "--suppressions FILE": "read suppressions from a file that has one on each line",
    "--write-suppressions FILE": "write a file of suppressions that accepts this run's errors",
    "--sarif FILE": "write the findings as SARIF, which CI systems show beside the source",
    "--schedule early|late": "with late, delay loads for as long as the waits allow",
    "--numerics fast|exact": "round matrix sums as IEEE f32 does (fast) or as the hardware does",
    "--log-wave WG:WAVE": "print each instruction of a wave, with the values that it writes",
    "--capture DIR": "save each launch in this folder as a launch file, with its buffers",
    "--copies N": "with 1, predict times for warm caches instead of cold ones",
    "--max-instructions N": "report a hang if a launch runs more than N wave instructions",
    "--threads N": "use this many threads (default: one for each core)",
}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m gfxsim",
        usage="%(prog)s [OPTION...] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT...]",
        description="Runs a program that uses Triton and PyTorch on a simulated AMD GPU.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument(
        "--target", metavar="T", help="simulate this GPU, such as gfx950 or mi355x (default: gfx942)"
    )
    parser.add_argument(
        "--device", metavar="NAME|FILE", help="give the GPU the properties and times of this device"
    )
    parser.add_argument(
        "--check",
        action=argparse.BooleanOptionalAction,
        help="check each launch for races and other hidden bugs",
    )
    parser.add_argument(
        "--time", action="store_true", help="predict each launch, and list the totals at the end"
    )
    for usage, meaning in LAUNCH_OPTIONS.items():
        flag, value = usage.split()
        parser.add_argument(flag, metavar=value, help=meaning, action="append", default=[], dest=flag)
    return parser


def split_words(words: list[str]) -> tuple[list[str], list[str]]:
    """Our options, and the program with its own."""
    with_values = {"--target", "--device", *(each.split()[0] for each in LAUNCH_OPTIONS)}
    place = 0
    while place < len(words) and words[place].startswith("-") and words[place] not in ("-m", "-c", "--"):
        place += 2 if words[place] in with_values else 1
    return words[:place], words[place + (words[place : place + 1] == ["--"]) :]


def choose_gpu(given: argparse.Namespace) -> None:
    """Refuses bad settings before the program starts."""
    if given.target and "," in given.target:
        raise InputError(f"--target {given.target}: a program has one GPU, so run it once for each target")
    device = given.device and (
        os.path.abspath(given.device) if os.path.isfile(given.device) else given.device
    )
    found = library.ask(
        "device", {"target": given.target or ("" if device else "gfx942"), "device": device or ""}
    )
    library.Handle(found)
    target = given.target or found["facts"]["architecture"].partition(":")[0]
    if not program.targets()[program.find_target(target)[0]]["triton"]:
        raise InputError(f"Triton does not compile for {target}")
    flags = [each.split()[0] for each in LAUNCH_OPTIONS]
    options = [word for flag in flags for value in vars(given)[flag] for word in (flag, value)]
    library.Handle(library.ask("settings", {"words": options}))
    asks_for_findings = any(vars(given)[each] for each in ("--kinds", "--sarif", "--write-suppressions"))
    check = asks_for_findings if given.check is None else given.check
    settings = {"target": target, "check": check, "time": given.time, "device": device, "options": options}
    os.environ[SETTINGS_VARIABLE] = json.dumps(settings)
    startup = str(Path(__file__).parent / "startup")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")]))


def main() -> int:
    parser = make_parser()
    own, command = split_words(sys.argv[1:])
    given = parser.parse_args(own)
    if not command or command in (["-m"], ["-c"]):
        parser.error("give a script, -m MODULE or -c CODE")
    try:
        choose_gpu(given)
    except Error as error:
        print(f"gfxsim: {error}", file=sys.stderr)
        return 2
    # Python itself runs the program, so that it sees the same paths, arguments and tracebacks as ever.
    flags = sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) - 1]
    if sys.flags.isolated or sys.flags.ignore_environment or sys.flags.no_site:
        parser.error("Python's -I, -E and -S would keep the GPU from the program")
    os.execv(sys.executable, [sys.executable, *flags, *command])


if __name__ == "__main__":
    sys.exit(main())
