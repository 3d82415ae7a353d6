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
    options = ["--gfxsim-target=gfx90a,gfx942", "--gfxsim-target=gfx1100", "--gfxsim-check"]
    pytester.runpytest("-p", "gfxsim.pytest_plugin", *options).assert_outcomes(passed=4, skipped=5)
