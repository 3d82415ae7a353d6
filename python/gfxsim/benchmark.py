"""Triton's tools for benchmarks, with predicted times."""

import functools
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import triton.testing

from .activation import active, replace
from .backlog import backlog


def bench(
    has_warm_caches: bool,
    fn: Callable[[], object],
    grad_to_none: Sequence[Any] | None,
    quantiles: Sequence[float] | None,
    return_mode: str,
) -> Any:
    """In milliseconds. As on a GPU, what happens only in the first call does not count."""
    clock = active().clock
    with backlog.deferring(), mock.patch.object(clock, "has_warm_caches", has_warm_caches):
        if not backlog.is_tentative:
            clock.explain()
            fn()
        for each in grad_to_none or ():
            each.grad = None
        with clock.apart(counts_pytorch=True) as elapsed:
            fn()
    milliseconds = (elapsed.launches_us + elapsed.pytorch_us) / 1000
    if quantiles is not None:
        return milliseconds if len(quantiles) == 1 else [milliseconds] * len(quantiles)
    return [milliseconds] if return_mode == "all" else milliseconds


# The code of these two goes into Triton's own functions, which a program may have imported already. So they
# use no global name.


def do_bench(
    fn: Any, warmup: Any, rep: Any, grad_to_none: Any, quantiles: Any, return_mode: str, **_: Any
) -> Any:
    from gfxsim.benchmark import bench

    return bench(False, fn, grad_to_none, quantiles, return_mode)


def do_bench_cudagraph(
    fn: Any, rep: Any, grad_to_none: Any, quantiles: Any, return_mode: str, **_: Any
) -> Any:
    from gfxsim.benchmark import bench

    return bench(True, fn, grad_to_none, quantiles, return_mode)


def labelling(run: Callable[..., Any]) -> Callable[..., Any]:
    """For one table and plot of `perf_report`."""

    @functools.wraps(run)
    def labelled(
        mark: Any, table: Any, save_path: str, show_plots: bool, print_data: bool, **others: Any
    ) -> Any:
        import matplotlib.pyplot as plt

        caveat = active().clock.caveat
        titled = functools.partial(plt.subplot, title=caveat)
        with backlog.deferring(), mock.patch.object(plt, "subplot", titled):
            result = run(mark, table, save_path, show_plots, print_data, **others)
        if print_data:
            print(f"These figures are {caveat}.")
        return result

    return labelled


def install() -> None:
    for stand_in in (do_bench, do_bench_cudagraph):
        own = getattr(triton.testing, stand_in.__name__)
        if own.__code__.co_argcount != stand_in.__code__.co_argcount:
            raise AttributeError(f"{stand_in.__name__} has other parameters")
        replace(own, "__code__", stand_in.__code__)
    replace(triton.testing.Mark, "_run", labelling(triton.testing.Mark._run))
