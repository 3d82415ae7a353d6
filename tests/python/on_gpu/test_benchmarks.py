"""Events, benchmarks and profiles."""

import json

import pytest
import torch
import triton
import triton.profiler as proton
from triton.testing import do_bench

from kernels import copy, loop


def copied(source):
    result = torch.empty_like(source)
    copy[(triton.cdiv(source.numel(), 256),)](source, result, source.numel())
    return result


@pytest.fixture(autouse=True)
def _checked_once():
    """Under the checks, a kernel's first launch is never put off."""
    copied(torch.ones(16, device="cuda"))


def test_events_agree_with_do_bench():
    source = torch.ones(1 << 16, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        assert torch.cuda.current_stream() == stream
        start.record()
        copied(copied(source))
        end.record()
    end.synchronize()
    assert start.elapsed_time(end) == pytest.approx(2 * do_bench(lambda: copied(source)))
    assert 0 < do_bench(lambda: source + 1) < do_bench(lambda: source + 1 + 1)


def test_what_a_benchmark_computes_is_there_afterwards():
    source, total = torch.rand(1 << 19, device="cuda"), torch.zeros(1 << 19, device="cuda")
    wanted, calls = source.clone(), []
    do_bench(lambda: calls.append(total.add_(copied(source * 2))))
    source.zero_()
    torch.testing.assert_close(total, wanted * 2 * len(calls))


def test_a_launch_is_predicted_with_what_pytorch_made_of_an_earlier_one():
    counts, result = torch.full((1 << 19,), 0.125, device="cuda"), torch.zeros(1, device="cuda")
    loop[(1,)](torch.zeros((), device="cuda"), result)
    assert do_bench(lambda: loop[(1,)](copied(counts).sum(), result)) > 1


def test_random_numbers_do_not_depend_on_when_they_are_drawn():
    drawn = []
    torch.manual_seed(1)
    do_bench(lambda: drawn.append(torch.randn(1 << 19, device="cuda")))
    torch.manual_seed(1)
    torch.testing.assert_close(drawn, [torch.randn(1 << 19, device="cuda") for _ in drawn])


def test_perf_report_runs_sizes_that_could_not_be_simulated(capsys):
    pytest.importorskip("matplotlib")
    table = triton.testing.Benchmark(
        ["size"], [1 << 18, 1 << 28], "kind", ["own"], ["own"], "copy", {}, ylabel="ms"
    )

    @triton.testing.perf_report(table)
    def measure(size, kind):
        source = torch.randn(size, device="cuda")
        return do_bench(lambda: copied(source))

    small, large = measure.run(print_data=True, return_df=True)["own (ms)"]
    assert large > 50 * small
    assert "predicted for mi355x" in capsys.readouterr().out


def test_proton_gets_predicted_times(tmp_path):
    source = torch.ones(1 << 16, device="cuda")
    session = proton.start(str(tmp_path / "profile"), hook="triton")
    with proton.scope("twice", {"bytes": 8}):
        copied(copied(source))
    proton.deactivate(session)
    copied(source)
    proton.finalize()
    (scope,) = json.loads((tmp_path / "profile.hatchet").read_text())[0]["children"]
    (kernel,) = (each for each in scope["children"] if each["metrics"])
    assert (scope["metrics"], kernel["frame"]["name"], kernel["metrics"]["count"]) == (
        {"bytes": 8},
        "copy",
        2,
    )
    assert kernel["metrics"]["time (ns)"] == pytest.approx(2e6 * do_bench(lambda: copied(source)), abs=2)
