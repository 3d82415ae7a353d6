"""Lets `torch.compile` generate and tune its Triton kernels as it does for a GPU."""

import sys
from collections.abc import Callable
from typing import Any

from ..activation import active, follow, replace
from .cuda import is_cpu_build

_compiled_for: list[tuple[str, str | None]] = []


def predict_milliseconds(_benchmarker: object, call: Callable[[], object], *_: object, **options: Any) -> Any:
    simulator = active()
    with simulator.clock.apart(counts_pytorch=True) as elapsed:
        launches_us = simulator.predict(call)
    milliseconds = (launches_us + elapsed.pytorch_us) / 1000
    return [milliseconds] if options.get("return_mode") == "all" else milliseconds


def follow_gpu() -> None:
    """PyTorch takes the GPU to stay the same for the life of a process."""
    gpu = (active().target, active().device)
    has_changed, _compiled_for[:] = _compiled_for not in ([], [gpu]), [gpu]
    if not has_changed:
        return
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
        hints.DeviceProperties.create.__func__,
        codecache.CacheBase.get_system,
    ]
    for function in cached:
        if hasattr(type(function), "cache_clear"):
            function.cache_clear()


def refresh_interface(device_interface: Any) -> None:
    """It keeps what it found when it was imported, which may have been before there was a GPU."""
    torch = sys.modules["torch"]
    if not is_cpu_build(torch):
        return
    interface = device_interface.CudaInterface
    interface.Event, interface.Stream = torch.cuda.Event, torch.cuda.Stream
    interface.get_raw_stream = staticmethod(torch._C._cuda_getCurrentRawStream)
    interface.exchange_device = interface.maybe_exchange_device = staticmethod(torch.cuda._exchange_device)
    if triton_support := sys.modules.get("torch.utils._triton"):
        triton_support.has_triton.cache_clear()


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
    follow(follow_gpu)
