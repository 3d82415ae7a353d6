"""A pytest plugin that runs a seeded sample of another project's tests. See docs/evidence.md."""

import itertools
import math
import random
from collections import defaultdict
from typing import Any

import pytest

# The names under which tests take the sizes of a GEMM.
SIZES = ("b", "m", "n", "k", "n1", "n2", "batch", "hidden_dim", "intermediate_dim")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--sample", type=int, required=True, help="stop when so many tests have run and not skipped"
    )
    parser.addoption("--seed", type=int, default=1)
    parser.addoption("--most-products", type=int, default=1 << 27, help="leave out larger GEMMs")
    parser.addoption("--most-lines", type=int, default=20_000, help="skip kernels with more lines of LLVM IR")


def products(item: pytest.Item) -> int:
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return math.prod(size for name, size in given.items() if name.lower() in SIZES and isinstance(size, int))


class Sampler:
    def __init__(self, config: pytest.Config) -> None:
        self._options = config.option
        self._ran = 0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """The functions take turns, so that one with thousands of cases does not crowd out the rest."""
        by_function: dict[str, list[pytest.Item]] = defaultdict(list)
        for item in items:
            if products(item) <= self._options.most_products:
                by_function[item.nodeid.partition("[")[0]].append(item)
        for name, cases in by_function.items():
            random.Random(f"{self._options.seed} {name.partition('::')[2]}").shuffle(cases)
        items[:] = [each for turn in itertools.zip_longest(*by_function.values()) for each in turn if each]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Any:
        report = yield
        self._ran += report.when == "call" and not report.skipped
        if self._ran >= self._options.sample:
            item.session.shouldstop = "the sample is complete"
        return report


@pytest.fixture(autouse=True)
def _skip_huge_kernels(monkeypatch: pytest.MonkeyPatch, pytestconfig: pytest.Config) -> None:
    """Where Triton has no matrix instruction for a tile, it unrolls the products, and LLVM takes minutes."""
    from triton.backends.amd.compiler import HIPBackend

    make_amdgcn = HIPBackend.make_amdgcn

    def unless_huge(llir: str, *others: Any) -> Any:
        if llir.count("\n") > pytestconfig.option.most_lines:
            pytest.skip("LLVM would take minutes")
        return make_amdgcn(llir, *others)

    monkeypatch.setattr(HIPBackend, "make_amdgcn", staticmethod(unless_huge))


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Sampler(config))
