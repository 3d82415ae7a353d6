"""The `simulator` fixture, which runs a test once for each target.

Once installed, it is loaded for every project and by any pytest. So Triton is imported only when the fixture
is used, and annotations are not evaluated.
"""

from __future__ import annotations

from collections.abc import Iterator

import pytest

import gfxsim

from . import whole_process
from .program import find_target

DEFAULT_TARGET = "gfx942"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("gfxsim")
    group.addoption(
        "--gfxsim-target", action="append", default=[], help="targets, with commas; repeats accumulate"
    )
    group.addoption(
        "--gfxsim-check",
        action="store_true",
        default=None,
        help="run the checks even if a marker says not to",
    )
    group.addoption(
        "--gfxsim-no-check",
        action="store_false",
        dest="gfxsim_check",
        default=None,
        help="do not run the checks",
    )
    group.addoption("--gfxsim-time", action="store_true", help="predict the time of every launch")
    parser.addini("gfxsim_targets", f"the targets, by default {DEFAULT_TARGET}", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "gfxsim(*targets, needs=(), **settings): where a test applies, and its Simulator's settings",
    )


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "gfxsim_target" not in metafunc.fixturenames:
        return
    words = metafunc.config.getoption("gfxsim_target")
    chosen = [target.strip().lower() for each in words for target in each.split(",")]
    marker = metafunc.definition.get_closest_marker("gfxsim")
    own = list(marker.args) if marker else []
    chosen = chosen or [each for each in [whole_process.settings().get("target")] if each]
    targets = chosen or own or metafunc.config.getini("gfxsim_targets") or [DEFAULT_TARGET]
    metafunc.parametrize("gfxsim_target", list(dict.fromkeys(targets)))


@pytest.fixture
def simulator(request: pytest.FixtureRequest, gfxsim_target: str) -> Iterator[gfxsim.Simulator]:
    """An active Simulator, which runs the checks unless it is told not to."""
    marker = request.node.get_closest_marker("gfxsim")
    own = [find_target(each)[0] for each in marker.args] if marker else []
    if marker and own and find_target(gfxsim_target)[0] not in own:
        pytest.skip(f"it is for {', '.join(marker.args)}")
    settings = dict(marker.kwargs) if marker else {}
    needs = settings.pop("needs", ())
    checks = request.config.getoption("gfxsim_check")
    settings["check"] = settings.get("check", True) if checks is None else checks
    if request.config.getoption("gfxsim_time"):
        settings["time"] = True
    with gfxsim.Simulator(gfxsim_target, **settings) as active:
        if missing := ({needs} if isinstance(needs, str) else set(needs)) - active.features:
            pytest.skip(f"it needs {' and '.join(sorted(missing))}, which {gfxsim_target} lacks")
        yield active
    if times := [
        f"{each.json['kernel']}: {each.timing.us:.4g} us" for each in active.reports if "timing" in each.json
    ]:
        request.node.user_properties.append(("gfxsim_times", times))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    lines = [
        f"{report.nodeid}: {', '.join(times)}"
        for report in terminalreporter.stats.get("", [])
        for name, times in getattr(report, "user_properties", [])
        if name == "gfxsim_times"
    ]
    if lines:
        terminalreporter.section("predicted times")
        terminalreporter.write_line("\n".join(lines))
