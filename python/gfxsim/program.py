"""Calls the gfxsim program, and reads its reports."""

import functools
import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Holds the settings of `python -m gfxsim`, for the processes that it starts.
SETTINGS_VARIABLE = "GFXSIM_PYTHON_SETTINGS"


@dataclass(frozen=True)
class Finding:
    kind: str
    severity: str
    instruction: str
    source: str
    message: str


@dataclass(frozen=True)
class Timing:
    device: str
    us: float
    cycles: float
    bound: str
    interval_us: list[float]


@dataclass(frozen=True)
class Report:
    """What gfxsim said. `json` has every key of its output."""

    json: dict[str, Any]

    @property
    def status(self) -> str:
        return str(self.json["status"])

    @property
    def message(self) -> str:
        return str(self.json["message"])

    @property
    def findings(self) -> list[Finding]:
        return [
            Finding(**{name: each.get(name, "") for name in Finding.__annotations__})
            for each in self.json.get("findings", [])
        ]

    @property
    def timing(self) -> Timing:
        if "timing" not in self.json:
            raise InputError("this launch was not timed: pass time=True to the Simulator")
        return Timing(**{name: self.json["timing"][name] for name in Timing.__annotations__})


class Error(Exception):
    """`report` is there if the program ran."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report


class KernelError(Error):
    """The kernel is at fault: a memory fault, a hang, or a finding of severity error."""


class InputError(Error):
    """The call is at fault: an unknown target, an array that cannot be passed, a limit."""


class UnsupportedError(Error):
    """gfxsim is at fault: an instruction is not modelled."""


def error_for(report: Report, assertions: Sequence[str] = ()) -> Error:
    """For a report that is not a pass. Its text has each error once."""
    kind = {"fail": KernelError, "unsupported": UnsupportedError}.get(report.status, InputError)
    lines = [*assertions, report.message]
    for each in report.json.get("findings", []):
        is_error = each["severity"] == "error" and not each["suppressed"]
        if is_error and each["message"].partition("\n")[0] not in report.message:
            lines.append(f"error [{each['kind']}, {each['rule']}]: {each['message']}")
    return kind("\n".join(lines), report)


def find_program() -> str:
    """GFXSIM_PROGRAM, else that of the wheel, checkout or install of this package, else that on PATH."""
    package = Path(__file__).resolve().parent
    # The package lies in CHECKOUT/python, or in PREFIX/lib/python3/dist-packages.
    beside = "../../build/gfxsim" if package.parent.name == "python" else "../../../../bin/gfxsim"
    own = [each.resolve() for each in (package / "native/bin/gfxsim", package / beside) if each.is_file()]
    return os.environ.get("GFXSIM_PROGRAM") or (str(own[0]) if own else "gfxsim")


def call(command: str, *arguments: str | Path | float) -> Report:
    """Runs a command, as in `call("run", "--target", "gfx942", "-m", 64)`. Raises unless it passes."""
    program = find_program()
    words = [program, command, "--json", *map(str, arguments)]
    try:
        done = subprocess.run(words, capture_output=True, check=False)
    except OSError as error:
        raise InputError(
            f"cannot run {program}: {error.strerror}; put gfxsim on PATH, or its path in GFXSIM_PROGRAM"
        ) from None
    said = done.stderr.decode(errors="replace")
    try:
        report = Report(json.loads(done.stdout))
    except ValueError:
        raise Error(f"{program} ended with status {done.returncode} and no report\n{said}") from None
    print(said, end="")  # what the kernel printed
    if report.status == "pass":
        return report
    raise error_for(report)


@functools.cache
def targets() -> dict[str, dict[str, Any]]:
    return {each["name"]: each for each in call("targets").json["targets"]}


@functools.cache
def find_target(name: str) -> tuple[str, str | None]:
    """The target, and the device if `name` is a product such as MI300X."""
    if name.lower() in targets():
        return name.lower(), None
    try:
        found = call("targets", name).json
    except InputError:
        raise InputError(f"the target '{name}' is unknown; there are: {', '.join(targets())}") from None
    return found["targets"][0]["name"], found.get("device")
