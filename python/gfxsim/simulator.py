"""The simulated GPU that Triton launches on."""

import contextlib
import tempfile
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import driver, program
from .launch import Launch
from .program import Error, InputError, Report


class Simulator:
    """Inside `with Simulator(target):`, `kernel[grid](...)` compiles for the target and runs on gfxsim.

    `check` turns every check on, and `time` predicts each launch's time on `device`. `options` are further
    words for `gfxsim run` or `check`, such as `["--threads", "1"]`. All four may be changed between launches.
    """

    def __init__(
        self,
        target: str,
        *,
        check: bool = False,
        time: bool = False,
        device: str | None = None,
        options: Sequence[str] = (),
    ) -> None:
        self.target, product = program.find_target(target)
        if not program.targets()[self.target]["triton"]:
            raise InputError(f"Triton does not compile for {self.target}")
        self.check = check
        self.time = time
        self.device = device or product
        self.options = options
        self.reports: list[Report] = []
        self._last: Launch | None = None
        self._predictions: list[float] | None = None
        self._entered: list[contextlib.AbstractContextManager[None]] = []

    def __enter__(self) -> "Simulator":
        self._entered.append(driver.installed(self))
        self._entered[-1].__enter__()
        return self

    def __exit__(self, *_: Any) -> None:
        self._entered.pop().__exit__(None, None, None)

    @property
    def features(self) -> frozenset[str]:
        """As `gfxsim targets` lists them."""
        return frozenset(program.targets()[self.target]["features"])

    @property
    def last(self) -> Launch:
        """The latest launch, even one that failed."""
        if self._last is None:
            raise InputError("nothing has been launched yet")
        return self._last

    def predict(self, call: Callable[[], object]) -> float:
        """The microseconds that the launches of `call` would take. It changes no array."""
        outer, predictions = self._predictions, list[float]()
        self._predictions = predictions
        try:
            with self:
                call()
        finally:
            self._predictions = outer
        return sum(predictions)

    def execute(self, launch: Launch) -> None:
        """The driver calls this while the launch's arrays are alive."""
        self._last = launch
        with tempfile.TemporaryDirectory(prefix="gfxsim-") as name:
            folder = Path(name)
            file = launch.write(folder / "launch.yaml")
            if self._predictions is not None:
                launch.report = self._time(file)
                self._predictions.append(launch.report.timing.us)
                return
            try:
                command = "check" if self.check else "run"
                launch.report = program.call(command, file, "--save", folder / "saved", *self.options)
                if self.time:
                    launch.report.json["timing"] = self._time(file).json["timing"]
            except Error as error:
                launch.report = error.report
                raise
            finally:
                if launch.report is not None:
                    self.reports.append(launch.report)
            for buffer in launch.buffers:
                if buffer.writable:
                    buffer.write_back((folder / "saved" / f"{buffer.name}.bin").read_bytes())
        for finding in launch.report.findings:
            if finding.severity == "warning":
                warnings.warn(f"{launch.name}: {finding.message}", RuntimeWarning, stacklevel=2)

    def _time(self, file: Path) -> Report:
        return program.call("time", file, *(["--device", self.device] if self.device else []))
