"""`gfxsim sweep` on tune_gemm size files, with real Triton."""

import ast
import sys

import pytest

import gfxsim
from gfxsim.program import call

ONE_BLOCK = "BLOCK_SIZE_M: 32, BLOCK_SIZE_N: 32, BLOCK_SIZE_K: 32, num_warps: 2, matrix_instr_nonkdim: 16"


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.setenv("GFXSIM_PYTHON", sys.executable)

    def run(text, *options):
        (tmp_path / "sizes.yaml").write_text(text)
        return call("sweep", tmp_path / "sizes.yaml", *options).json["cases"]

    return run


def test_the_winner_is_the_fastest_and_reads_back(sweep, tmp_path):
    line = f"- {{M: 500, N: 300, K: 1000, rowMajorA: T, rowMajorB: N, {ONE_BLOCK}, num_stages: [1, 2]}}\n"
    cases = sweep(
        line, "--target", "gfx950", "--set", "GROUP_SIZE_M=1,2", "--winners", tmp_path / "best.yaml"
    )
    assert sorted(each["status"] for each in cases) == ["pass"] * 4 + ["rejected"] * 4
    fastest = min(each["timing"]["us"] for each in cases if each["status"] == "pass")

    written = (tmp_path / "best.yaml").read_text()
    config, comment = written.splitlines()[-1].removeprefix("- ").split(" # ")
    assert list(ast.literal_eval(config).values())[:5] == [500, 300, 1000, "T", "N"]
    assert comment.endswith(f"time(us): {fastest:.2f}")
    assert [each["timing"]["us"] for each in sweep(written, "--target", "gfx950")] == [fastest]


@pytest.mark.parametrize(("target", "element"), [("gfx942", "f16"), ("gfx942", "f32"), ("gfx1201", "i8")])
def test_split_k(sweep, target, element):
    line = f"- {{M: 3, N: 70, K: 1280, rowMajorA: N, rowMajorB: T, {ONE_BLOCK}, SPLIT_K: 5, kpack: 1}}\n"
    assert [each["status"] for each in sweep(line, "--target", target, "--type", element)] == ["pass"]


def test_a_compiler_that_dies_rejects_its_case_alone(sweep, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(
        f'#!/bin/sh\nmkdir "$0.once" && {{ echo {{}}; read -r _; exit 1; }}\nexec "{sys.executable}" "$@"\n'
    )
    python.chmod(0o755)
    monkeypatch.setenv("GFXSIM_PYTHON", str(python))
    line = f"- {{M: 500, N: 300, K: 1000, rowMajorA: T, rowMajorB: N, {ONE_BLOCK}, GROUP_SIZE_M: [1, 2]}}\n"
    cases = sweep(line, "--target", "gfx950", "--set", "kpack=1", "--threads", "1")
    assert [each["status"] for each in cases] == ["rejected", "pass"]
    assert "crashed" in cases[0]["message"]


def test_code_is_not_shared_between_targets_or_settings(sweep, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\necho >> "$0.starts"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    monkeypatch.setenv("GFXSIM_PYTHON", str(python))
    monkeypatch.setenv("GFXSIM_CACHE", str(tmp_path / "cache"))
    line = (
        f"- {{M: 32, N: 32, K: 64, rowMajorA: T, rowMajorB: N, {ONE_BLOCK}, SPLIT_K: 1, GROUP_SIZE_M: 1}}\n"
    )
    options = ("--set", "kpack=1", "--threads", "1", "--no-time", "--target")
    sweep(line, *options, "gfx942,gfx950")
    assert (tmp_path / "python.starts").read_text().count("\n") == 2
    before = len(list(tmp_path.glob("cache/**/*.hsaco")))
    monkeypatch.setenv("AMDGCN_SCALARIZE_PACKED_FOPS", "1")
    sweep(line, *options, "gfx950")
    assert len(list(tmp_path.glob("cache/**/*.hsaco"))) > before


def test_without_triton_it_skips(sweep, monkeypatch):
    monkeypatch.setenv("GFXSIM_PYTHON", "no-such-python")
    with pytest.raises(gfxsim.Error) as caught:
        sweep("- {M: 16, N: 16, K: 16, rowMajorA: T, rowMajorB: N}\n", "--target", "gfx942")
    assert caught.value.report.status == "skip"
    assert "needs Triton" in caught.value.report.json["cases"][0]["message"]
