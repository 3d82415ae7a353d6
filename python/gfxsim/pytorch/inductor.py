"""Lets `torch.compile` generate and tune its Triton kernels as it does for a GPU."""

import sys
from collections.abc import Callable
from typing import Any

from ..activation import active, replace
from .cuda import is_cpu_build

_compiled_for: list[tuple[str, str | None]] = []


def predict_milliseconds(_benchmarker: object, call: Callable[[], object], *_: object, **options: Any) -> Any:
    simulator = active()
    with simulator.clock.apart(counts_pytorch=True) as elapsed:
        launches_us = simulator.predict(call)
    milliseconds = (launches_us + elapsed.pytorch_us) / 1000
    return [milliseconds] if options.get("return_mode") == "all" else milliseconds


def forget_gpu() -> None:
    """PyTorch takes the GPU to stay the same for the life of a process."""
    import torch
    from torch._dynamo import device_interface
    from torch._inductor import codecache, utils
    from torch._inductor.runtime import hints
    from torch.utils import _triton

    torch._dynamo.reset()
    utils.clear_caches()
    device_interface.caching_worker_device_properties.clear()
    cached = [
        *vars(_triton).values(),
        *vars(utils).values(),
        hints.DeviceProperties.create,
        codecache.CacheBase.get_system,
    ]
    for function in cached:
        if hasattr(type(function), "cache_clear"):
            function.cache_clear()


def skip_graphs(compile_fx: Any) -> None:
    """Its graphs need the inner workings of PyTorch's own allocator, and save only the host's time."""
    if is_cpu_build(sys.modules["torch"]):
        replace(compile_fx, "cudagraphify", lambda model, *_, **__: model)


def install(benchmarking: Any) -> None:
    torch = sys.modules["torch"]
    if not is_cpu_build(torch):
        return
    from torch._inductor import config

    for name in ("TritonBenchmarker", "InductorBenchmarker"):
        replace(getattr(benchmarking, name), "benchmark_gpu", predict_milliseconds)
    # Its pool of compiling processes would outlive the simulator, and serve several targets.
    config.compile_threads = 1
    gpu = (active().target, active().device)
    if _compiled_for not in ([], [gpu]):
        forget_gpu()
    _compiled_for[:] = [gpu]
