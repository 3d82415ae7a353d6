"""The simulated GPU that Triton launches on."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from . import activation, library, printing, program
from .backlog import Undo, Work, backlog
from .clock import Clock
from .launch import Launch
from .memory import Storage
from .program import InputError, Report, UnsupportedError, error_for

# A copy of so many bytes costs less than the rest of a launch.
SMALL_BYTES = 1 << 16
# These notes are errors if the result is wrong, which only the program can tell.
DOUBTFUL_RULES = ("stored-to-workspace", "load-past-view", "offset-wraps", "lds-flag", "plain-flag")
MOST_PREDICTIONS = 256  # of one kernel


class Simulator:
    """Inside `with Simulator(target):`, `kernel[grid](...)` compiles for the target and runs on gfxsim.

    `check` turns every check on, and `time` predicts each launch's time on `device`. `options` are further
    words as `gfxsim run` takes them, such as `["--threads", "1"]`. All four may be changed between launches.
    """

    # Whether a kernel may be given PyTorch's tensors on the CPU.
    takes_host_tensors = True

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
        self.clock = Clock(self)
        # Triton keeps its compiled kernels by device, so each target needs a name of its own.
        self.triton_device: int | str = self.target
        self._last: Launch | None = None
        self._devices: dict[str | None, tuple[library.Handle, dict[str, Any]]] = {}
        self._settings: dict[tuple[str, ...], library.Handle] = {}
        self._unexplained: set[str] = set()
        self._debugged: set[tuple[library.Handle, str]] = set()
        self._doubted: set[tuple[str, int]] = set()

    def __enter__(self) -> "Simulator":
        activation.enter(self)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        activation.leave()
        if kind is None and self not in activation.simulators:
            self.warn_of_unexplained()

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
        """The microseconds that the launches of `call` would take. They change no array."""
        with self, backlog.tentatively(), self.clock.apart() as elapsed:
            call()
        return elapsed.launches_us

    @property
    def facts(self) -> dict[str, Any]:
        """The quantities of its device."""
        return self._product()[1]

    def settings(self) -> library.Handle:
        words = tuple(map(str, self.options))
        if words not in self._settings:
            answer = library.ask("settings", {"words": words})
            self._settings[words] = library.Handle(answer)
            self._unexplained.update(answer["explain"])
        return self._settings[words]

    def warn_of_unexplained(self) -> None:
        while self._unexplained:
            message = f"--explain {self._unexplained.pop()}: no kernel wrote an argument of that name"
            warnings.warn(message, RuntimeWarning, stacklevel=3)

    def record(self, report: Report) -> None:
        self.reports.append(report)

    def submit(self, launch: Launch) -> None:
        """The driver calls this for each launch."""
        if backlog.captured is not None:
            backlog.captured.append(lambda: self.submit(launch))
            return
        self._last = launch
        launch.execution = {"settings": self.settings(), "checks": self.check, "device": self._product()[0]}
        timing, refusal = None, None
        if self.time or self.clock.is_running:
            launch.report = self._predict(launch)
            if launch.report.status == "pass":
                timing = launch.report.json["timing"]
                self.clock.add(launch.name, timing["us"])
            else:
                refusal = launch.report
        is_tentative = backlog.is_tentative
        if refusal and is_tentative:
            raise error_for(refusal)
        writes = [each for each in launch.storages if each.is_writable]
        work = Work(lambda: self._execute(launch, timing, is_tentative), launch.storages, writes)
        if launch.sees_addresses:
            backlog.finish()
        if not refusal and self._can_wait(launch, writes):
            backlog.add(work)
        else:
            backlog.run_now(work)
        if refusal:
            raise UnsupportedError(
                f"{launch.name} ran, but its time cannot be predicted: {refusal.message}", launch.report
            )

    def _can_wait(self, launch: Launch, writes: list[Storage]) -> bool:
        """Only PyTorch says when a result is needed. Small ones often hold a count that the host reads."""
        if backlog.is_tentative:
            return (
                any(each.block or each.end - each.start > SMALL_BYTES for each in writes)
                or launch.sees_addresses
            )
        is_watched = (
            all(each.block or each.end == each.start for each in launch.storages)
            and not launch.sees_addresses
        )
        return backlog.is_deferring and is_watched and (launch.kernel.was_checked or not self.check)

    def _product(self) -> tuple[library.Handle, dict[str, Any]]:
        if self.device not in self._devices:
            answer = library.ask("device", {"target": self.target, "device": str(self.device or "")})
            self._devices[self.device] = library.Handle(answer), answer["facts"]
        return self._devices[self.device]

    def _predict(self, launch: Launch) -> Report:
        request = launch.request() | {
            "settings": launch.execution["settings"],
            "device": self._product()[0],
            "warm": self.clock.has_warm_caches,
        }
        sizes = tuple(each.end - each.start for each in launch.storages)
        key = (self.device, tuple(self.options), request["warm"], request["arguments"], launch.grid, sizes)
        predictions = launch.kernel.predictions
        if key in predictions:
            return Report(predictions[key])
        if launch.sees_addresses:
            backlog.finish()
        while True:
            answer = launch.ask("predict", request, self.takes_host_tensors)
            report = Report(answer["report"])
            passed = report.status == "pass"
            steering = [
                each for each in launch.storages if not passed or each.views[0].name in answer["steering"]
            ]
            if not backlog.will_write(steering):
                break
            backlog.finish(steering)
        if passed and not answer["steering"]:
            if len(predictions) == MOST_PREDICTIONS:
                predictions.clear()
            predictions[key] = report.json
        return report

    def _execute(self, launch: Launch, timing: dict[str, Any] | None, is_tentative: bool) -> Undo:
        launch.snapshots = {
            each: each.read() for each in launch.storages if each.end - each.start <= SMALL_BYTES
        }
        subject = (launch.execution["settings"], launch.name)
        request = launch.request() | launch.execution | {"debugs": subject not in self._debugged}
        if is_tentative:
            request |= {"checks": False, "debugs": False}
        answer = launch.ask("execute", request, self.takes_host_tensors)
        log = launch.undo_log = library.Handle(answer)
        report = Report(answer["report"] | ({"timing": timing} if timing else {}))
        launch.report = report
        if not is_tentative:
            self.record(report)
            self._show(launch, answer, subject)
        if report.status != "pass":
            assertions = dict.fromkeys(
                text.strip() for _, _, is_assertion, text in answer["printed"] if is_assertion
            )
            raise error_for(report, list(assertions))
        for finding in report.json["findings"]:
            if (
                finding["rule"] in DOUBTFUL_RULES
                and not finding["suppressed"]
                and (launch.name, finding["pc"]) not in self._doubted
            ):
                self._doubted.add((launch.name, finding["pc"]))
                warnings.warn(f"{launch.name}: {finding['message']}", RuntimeWarning, stacklevel=1)
        launch.kernel.was_checked |= request["checks"]
        for each in launch.storages:
            if each.block and each.start in answer["written"]:
                each.block.state.is_fresh = False
        # What a kernel has reached through a table must last until the launch is undone.
        return lambda: (library.ask("undo", {"launch": log}), answer.get("reached"), launch)

    def _show(self, launch: Launch, answer: dict[str, Any], subject: tuple[library.Handle, str]) -> None:
        if answer["printed"]:
            lines = [
                (group, item, text)
                for group, item, is_assertion, text in answer["printed"]
                if not is_assertion
            ]
            print(printing.gather(lines), end="")
        if answer["unprinted"]:
            print(
                f"gfxsim: {launch.name} printed {answer['unprinted']} more values, past the limit",
                file=sys.stderr,
            )
        if answer["debugging"]:
            self._debugged.add(subject)
            names = {view.name for each in launch.storages for view in each.views}
            self._unexplained = {each for each in self._unexplained if each.partition(":")[0] not in names}
            print(answer["debugging"], end="")
