"""The fixture's options and marker."""

pytest_plugins = ["pytester"]

TESTS = """
import pytest

def test_anywhere(simulator):
    assert simulator.check

@pytest.mark.gfxsim(needs="wmma")
def test_wmma(simulator):
    assert simulator.target == "gfx1100"

@pytest.mark.gfxsim("gfx950")
def test_elsewhere(simulator):
    assert False
"""


def test_targets_accumulate_and_markers_skip(pytester):
    pytester.makepyfile(TESTS)
    options = ["--gfxsim-target=gfx90a,gfx942", "--gfxsim-target=gfx1100"]
    pytester.runpytest("-p", "gfxsim.pytest_plugin", *options).assert_outcomes(passed=4, skipped=5)


CHECKING = """
import pytest

def test_plain(simulator):
    assert simulator.check

@pytest.mark.gfxsim(check=False)
def test_marked(simulator):
    assert simulator.check
"""


def test_the_checks_run_unless_a_marker_or_an_option_says_not_to(pytester):
    pytester.makepyfile(CHECKING)
    for options, checked in ([], 1), (["--gfxsim-check"], 2), (["--gfxsim-no-check"], 0):
        outcome = pytester.runpytest("-p", "gfxsim.pytest_plugin", *options)
        outcome.assert_outcomes(passed=checked, failed=2 - checked)
