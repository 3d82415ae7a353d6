"""Predictions of several launches, and Triton's own tools for benchmarks."""

import numpy as np
import pytest
from triton.testing import do_bench

from kernels import copy, loop

pytestmark = pytest.mark.gfxsim("gfx942", time=True)


@pytest.mark.parametrize(("dtype", "size"), [(np.int32, 1), (np.float32, 1 << 16)])
def test_a_launch_is_predicted_with_the_output_of_the_one_before(simulator, dtype, size):
    rounds, result = np.zeros(size, dtype), np.zeros(1, np.float32)

    def both():
        copy[(1,)](np.array([20000], dtype), rounds, 1)
        loop[(1,)](rounds, result)

    predicted = simulator.predict(both)
    assert not rounds.any() and not result.any()
    both()
    assert predicted == pytest.approx(sum(each.timing.us for each in simulator.reports))
    assert predicted > 100


def test_a_prediction_follows_the_data_that_decides_it(simulator):
    rounds, result = np.zeros(1, np.int32), np.zeros(1, np.float32)
    short = simulator.predict(lambda: loop[(1,)](rounds, result))
    rounds[0] = 20000
    assert simulator.predict(lambda: loop[(1,)](rounds, result)) > 10 * short


def test_do_bench_gives_the_prediction_and_does_the_work(simulator, capsys):
    source, result = np.ones(1 << 12, np.float32), np.zeros(1 << 12, np.float32)

    def call():
        copy[(16,)](source, result, 1 << 12)

    milliseconds = do_bench(call)
    assert result.all()
    assert milliseconds * 1000 == pytest.approx(simulator.predict(call))
    assert do_bench(call, quantiles=[0.5, 0.2]) == [milliseconds] * 2
    assert capsys.readouterr().err.count("predicted for mi300x") == 1
