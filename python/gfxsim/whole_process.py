"""Gives a whole process the simulated GPU, for `python -m gfxsim` and each Python under it."""

import atexit
import functools
import json
import os
import sys
from collections import Counter
from typing import Any

from .imports import Watch
from .program import SETTINGS_VARIABLE, Report


def settings() -> dict[str, Any]:
    """The arguments of the process's `Simulator`, if it has one."""
    return dict(json.loads(os.environ.get(SETTINGS_VARIABLE, "{}")))


@functools.cache
def start() -> None:
    from .simulator import Simulator

    class WholeProcess(Simulator):
        """It keeps totals in place of reports, since a program may launch without end."""

        takes_host_tensors = False

        def __init__(self) -> None:
            super().__init__(**settings())
            self.triton_device = 0
            self._launches: Counter[str] = Counter()
            self._us: Counter[str] = Counter()
            self._findings: Counter[tuple[str, str]] = Counter()

        def record(self, report: Report) -> None:
            kernel = report.json["kernel"]
            self._launches[kernel] += 1
            self._us[kernel] += report.json["timing"]["us"] if "timing" in report.json else 0
            self._findings.update(
                {
                    (each["severity"], each["rule"])
                    for each in report.json["findings"]
                    if not each["suppressed"]
                }
            )

        def summarize(self) -> None:
            say = functools.partial(print, file=sys.stderr)
            if self.check and self._launches:
                found = [
                    f"{rule} ({severity}) in {count}"
                    for (severity, rule), count in sorted(self._findings.items())
                ]
                total = self._launches.total()
                checked = f"checked {total} {'launch' if total == 1 else 'launches'} on {self.target}"
                say(f"gfxsim: {checked}, and found {', '.join(found) or 'nothing'}")
            if self.time and self._launches:
                say(f"gfxsim: these times are {self.clock.caveat}:")
                for kernel, us in self._us.most_common():
                    say(f"  {us:12.2f} us in {self._launches[kernel]:6} launches of {kernel}")
            self.warn_of_unexplained()

    simulator = WholeProcess()
    simulator.settings()
    simulator.__enter__()
    atexit.register(simulator.summarize)


def prepare() -> None:
    """Nothing is loaded until the program imports Triton or PyTorch, and so has set their variables."""
    packages = ("triton", "torch")

    def start_unless_nested(_module: object) -> None:
        """If one imports the other, the outer one is not whole yet."""
        if all(watch.has_acted or not sys.modules.get(name) for name, watch in watches.items()):
            start()

    watches = {name: Watch(name, start_unless_nested) for name in packages}
    sys.meta_path[:0] = watches.values()
