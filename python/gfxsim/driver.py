"""Stands in for Triton's HIP driver, so that Triton itself compiles, specialises, caches and autotunes."""

import functools
import re
from collections.abc import Callable
from typing import Any

import triton
from triton.backends.amd.driver import HIPDriver

from . import benchmark, blas, lowering, memory, program
from .activation import active, replace
from .arguments import Flattener
from .backlog import backlog
from .kernel import Kernel
from .launch import Launch
from .program import InputError, UnsupportedError
from .pytorch.cuda import Properties
from .tensor import for_triton

TESTED_VERSION = (3, 6)


class Launcher:
    """Triton keeps one with each compiled kernel, so it asks for the active simulator at each launch."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._source = source
        self._metadata = metadata
        if getattr(metadata, "tensordesc_meta", None) and version() > TESTED_VERSION:
            raise UnsupportedError(
                f"gfxsim does not know how Triton {triton.__version__} passes a descriptor of the tensor "
                "data mover; make it in the kernel"
            )

    def __call__(self, x: int, y: int, z: int, stream: int, kernel: Kernel, *rest: Any) -> None:
        _packed_metadata, hook_metadata, enter_hook, exit_hook, *values = rest
        simulator, metadata = active(), self._metadata
        if kernel.target != simulator.target:
            raise InputError(
                f"{kernel.name} was compiled for {kernel.target}, and the simulator is {simulator.target}"
            )
        grid = (int(x), int(y), int(z))
        if min(grid) < 0 or max(grid) >= 1 << 31:
            raise InputError(f"the grid of {kernel.name} is {grid}, and a size must be from 0 to 2^31 - 1")
        flattener = Flattener(self._source, metadata, simulator.takes_host_tensors)
        flattener.add_all(tuple(map(for_triton, values)))
        flattener.add_scratch(len(kernel.slots), grid, stream)
        if 0 in grid:
            return
        if enter_hook is not None:
            enter_hook(hook_metadata)
        sees_addresses = getattr(metadata, "gfxsim_sees_addresses", True)
        simulator.submit(
            Launch(
                kernel,
                grid,
                block=metadata.num_warps * metadata.warp_size,
                cluster=metadata.num_ctas,
                lds=metadata.shared,
                is_cooperative=metadata.launch_cooperative_grid,
                sees_addresses=sees_addresses,
                arguments=flattener.arguments,
                storages=memory.place(flattener.storages, sees_addresses),
            )
        )
        if exit_hook is not None:
            exit_hook(hook_metadata)


class Driver(HIPDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        self.utils = self
        self.launcher_cls = Launcher

    def get_current_device(self) -> int | str:
        return active().triton_device

    def set_current_device(self, device: int) -> None:
        self.get_device_interface().set_device(device)

    def get_current_stream(self, _device: object = None) -> int:
        return 0

    def get_current_target(self) -> Any:
        target = active().target
        return triton.backends.compiler.GPUTarget("hip", target, program.targets()[target]["wave_size"])

    def get_device_capability(self, _device: object = None) -> tuple[int, int]:
        properties = Properties.of(active())
        return properties.major, properties.minor

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_empty_cache_for_benchmark(self) -> None:
        """A prediction starts with cold caches."""

    def clear_cache(self, _cache: None) -> None:
        """A prediction starts with cold caches."""

    def get_device_properties(self, _device: object = None) -> dict[str, Any]:
        properties = Properties.of(active())
        return {
            "arch": properties.gcnArchName,
            "cooperativeLaunch": 1,
            "max_num_regs": properties.regs_per_multiprocessor,
            "max_shared_mem": properties.shared_memory_per_block,
            "max_threads_per_sm": properties.max_threads_per_multi_processor,
            "mem_bus_width": properties.memory_bus_width,
            "mem_clock_rate": properties.memory_clock_rate,
            "multiprocessor_count": properties.multi_processor_count,
            "sm_clock_rate": properties.clock_rate,
            "warpSize": properties.warp_size,
        }

    def load_binary(self, name: str, code: bytes, *_: object) -> tuple[Kernel, Kernel, int, int, int]:
        """The module, the function, its registers, its words of scratch and its largest workgroup."""
        kernel = Kernel(name, code, active().target)
        return kernel, kernel, kernel.vgprs, kernel.scratch_bytes // 4, Properties.max_threads_per_block

    def unload_module(self, _kernel: Kernel) -> None:
        """A kernel is unloaded when nothing refers to it."""


def version() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", triton.__version__)[:2]))


def taking_arrays(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def converted(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
        return run(
            kernel, *map(for_triton, args), **{name: for_triton(each) for name, each in kwargs.items()}
        )

    return converted


def tuning_by_device(run: Callable[..., Any]) -> Callable[..., Any]:
    """Triton keeps one winner for each key, as if the GPU never changed."""

    @functools.wraps(run)
    def separated(tuner: Any, /, *args: Any, **kwargs: Any) -> Any:
        simulator = active()
        winners = vars(tuner).setdefault("gfxsim_winners", {})
        if winners:
            tuner.cache = winners.setdefault((simulator.target, simulator.device), {})
        else:
            winners[simulator.target, simulator.device] = tuner.cache
        # The cache on disk does not tell one device of a target from another.
        caches, tuner.cache_results = tuner.cache_results, False
        try:
            return run(tuner, *args, **kwargs)
        finally:
            tuner.cache_results = caches

    return separated


def tentative(bench: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(bench)
    def predicted(*args: Any, **kwargs: Any) -> Any:
        with backlog.tentatively(), active().clock.apart():
            return bench(*args, **kwargs)

    return predicted


def adapt_triton() -> None:
    from triton.backends.amd.compiler import HIPBackend
    from triton.runtime.autotuner import Autotuner, Heuristics
    from triton.runtime.jit import JITFunction

    driver = Driver()
    replace(triton.runtime.driver, "_active", driver)
    replace(triton.runtime.driver, "_default", driver)
    replace(JITFunction, "run", taking_arrays(JITFunction.run))
    replace(Heuristics, "run", taking_arrays(Heuristics.run))
    replace(Autotuner, "run", taking_arrays(tuning_by_device(Autotuner.run)))
    replace(Autotuner, "_bench", tentative(Autotuner._bench))
    replace(HIPBackend, "make_llir", staticmethod(lowering.make_llir))
    # Code in the cache on disk may have been compiled after that of another target, by any program.
    own_hash = HIPBackend.hash
    replace(HIPBackend, "hash", lambda backend: f"{own_hash(backend)}-gfxsim-1")
    # Triton's own imports PyTorch, even for a tensor that has ptr_range().
    within = HIPBackend.is_within_2gb
    replace(HIPBackend, "is_within_2gb", staticmethod(functools.partial(is_within_2gb, within)))
    benchmark.install()
    blas.install()


def is_within_2gb(tritons_own: Callable[[Any], bool], tensor: Any) -> bool:
    """Without a range, as after `triton.reinterpret`, Triton assumes that 32-bit offsets do not reach."""
    if memory.is_torch_tensor(tensor):
        return tritons_own(tensor)
    return hasattr(tensor, "ptr_range") and tensor.ptr_range() < 2**31


def install(_triton: Any) -> None:
    tested = ".".join(map(str, TESTED_VERSION))
    if version() < TESTED_VERSION:
        raise InputError(f"gfxsim needs Triton {tested} or later, and this is {triton.__version__}")
    try:
        adapt_triton()
    except (AttributeError, ImportError) as error:
        raise UnsupportedError(
            f"gfxsim cannot drive Triton {triton.__version__}, which differs from {tested}: {error}"
        ) from error
