"""`python -m gfxsim`, and the package as pip installs it."""

import importlib.util
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
needs_pytorch = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="it needs PyTorch")

OVERRUN = """
import sys
sys.modules["torch"] = None
import numpy, triton
from kernels import copy
values = numpy.zeros(64, "i4")
copy[(1,)](values.copy(), values[:50], 64)
print(triton.runtime.driver.active.get_current_target().arch, sys.argv[1:])
"""


def run(*words, cwd=None):
    path = os.pathsep.join([str(CHECKOUT / "python"), str(Path(__file__).parent)])
    words = [sys.executable, "-m", "gfxsim", *map(str, words)]
    environment = os.environ | {"PYTHONPATH": path, "MPLBACKEND": "agg"}
    return subprocess.run(words, capture_output=True, text=True, env=environment, cwd=cwd, check=False)


def test_a_script_gets_its_own_arguments_and_needs_no_pytorch(tmp_path):
    (tmp_path / "my script.py").write_text(OVERRUN)
    done = run("--device", "MI355X", "--time", tmp_path / "my script.py", "--check", "-m")
    assert done.stdout == "gfx950 ['--check', '-m']\n"
    assert "1 launches of copy" in done.stderr


def test_the_checks_fail_a_program_and_write_their_files(tmp_path):
    done = run("--sarif", "found.sarif", "--write-suppressions", "known", "-c", OVERRUN, cwd=tmp_path)
    assert done.returncode == 1
    assert (
        "result[50]"
        in json.loads((tmp_path / "found.sarif").read_text())["runs"][0]["results"][0]["message"]["text"]
    )
    assert run("--check", "--suppressions", "known", "-c", OVERRUN, cwd=tmp_path).returncode == 0


def test_the_pythons_that_a_program_starts_have_the_gpu():
    parent = f"import subprocess, sys; sys.exit(subprocess.call([sys.executable, '-c', {OVERRUN!r}]) + 7)"
    done = run("--target", "gfx1201", "-c", parent)
    assert (done.returncode, done.stdout) == (7, "gfx1201 []\n")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--target", "sm_90", "-c", ""], "there are"),
        (["--target", "gfx942,gfx950", "-c", ""], "once for each target"),
        (["--target", "gfx942", "--device", "mi355x", "-c", ""], "gfx950"),
        (["--kinds", "races", "-c", ""], "races"),
        (["--check"], "give a script"),
    ],
)
def test_bad_settings_are_refused_before_the_program_starts(words, reason):
    done = run(*words)
    assert done.returncode == 2
    assert reason in done.stderr


@needs_pytorch
def test_a_suite_that_is_written_for_a_gpu():
    done = run("--target", "gfx950", "--check", "-m", "pytest", "-q", Path(__file__).parent / "on_gpu")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


@needs_pytorch
def test_the_example_of_the_readme():
    done = run("--target", "gfx942", "--check", CHECKOUT / "examples/pytorch/softmax.py")
    assert done.returncode == 0, done.stderr
    assert "predicted" in done.stderr


def test_the_wheel_works_away_from_the_checkout(tmp_path):
    if not (CHECKOUT / "build/CMakeCache.txt").exists() or not importlib.util.find_spec("pip"):
        pytest.skip("it needs pip, and a build in the checkout")
    environment = {name: value for name, value in os.environ.items() if name != "GFXSIM_PROGRAM"}
    words = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        "--target",
        tmp_path,
        CHECKOUT,
    ]
    subprocess.run(words, env=environment, check=True)
    environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(Path(__file__).parent)])
    code = f"{OVERRUN}print(sys.modules['gfxsim'].library.about()['library'])"
    said = subprocess.check_output(
        [sys.executable, "-m", "gfxsim", "-c", code], env=environment, cwd=tmp_path, text=True
    )
    assert said.startswith(f"gfx942 []\n{tmp_path}/gfxsim/native/")
