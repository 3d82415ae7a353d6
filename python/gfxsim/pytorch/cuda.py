"""Fills in the parts of `torch.cuda` that the CPU build lacks."""

import ctypes
import functools
import uuid
from dataclasses import dataclass
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

from .. import program
from ..activation import active, replace
from ..backlog import backlog
from . import blocks, device, graphs

if TYPE_CHECKING:
    from ..simulator import Simulator

# PyTorch keys its caches by it, so what is tuned by predicted times never reaches a real GPU.
ROCM_VERSION = "7.2.0-gfxsim"
SIMDS = 4


@dataclass(frozen=True)
class Properties:
    """As ROCm's build of PyTorch names them, with the values that `gfxsim exec` gives."""

    name: str
    gcnArchName: str
    major: int
    minor: int
    multi_processor_count: int
    warp_size: int
    max_threads_per_multi_processor: int
    regs_per_multiprocessor: int
    shared_memory_per_block: int
    shared_memory_per_block_optin: int
    shared_memory_per_multiprocessor: int
    total_memory: int
    L2_cache_size: int
    clock_rate: int
    memory_clock_rate: int
    is_integrated: int
    uuid: uuid.UUID
    # A device file has only the bandwidth, which programs work out as twice the clock times this width.
    memory_bus_width: ClassVar[int] = 4096
    max_threads_per_block: ClassVar[int] = 1024
    is_multi_gpu_board: ClassVar[int] = 0
    pci_bus_id: ClassVar[int] = 0
    pci_device_id: ClassVar[int] = 0
    pci_domain_id: ClassVar[int] = 0

    @classmethod
    def of(cls, simulator: "Simulator") -> "Properties":
        facts, target = simulator.facts, program.targets()[simulator.target]
        lanes, units = target["wave_size"], facts["units_per_processor"]
        return cls(
            name=f"{facts['product']} (gfxsim)",
            gcnArchName=facts["architecture"],
            major=int(simulator.target[3:-2]),
            minor=int(simulator.target[-2]),
            multi_processor_count=int(facts["compute_units"] // units),
            warp_size=lanes,
            max_threads_per_multi_processor=int(facts["waves_per_simd"] * SIMDS * lanes),
            regs_per_multiprocessor=int(facts["vgprs_per_simd"] * SIMDS * lanes // units),
            shared_memory_per_block=target["lds_bytes"],
            shared_memory_per_block_optin=target["lds_bytes"],
            shared_memory_per_multiprocessor=int(facts["lds_kib"] * 1024 // units),
            total_memory=int(facts["memory_gib"]) << 30,
            L2_cache_size=int(facts["l2_mib"] * 2**20),
            clock_rate=int(facts["clock_mhz"] * 1000),
            memory_clock_rate=int(facts["memory_gbps"] * 1e6 * 8 / 2 / cls.memory_bus_width),
            is_integrated=int(facts["integrated"]),
            uuid=uuid.uuid5(uuid.NAMESPACE_OID, facts["name"]),
        )


def select(index: int) -> int:
    """Returns the device that was selected before."""
    if index > 0:
        raise RuntimeError(
            f"HIP error: invalid device ordinal: gfxsim gives PyTorch one GPU, and no cuda:{index}"
        )
    return min(index, 0)


def nothing(*_: object, **__: object) -> None:
    """For what only tunes or labels a real GPU's work, or waits for it."""


def memory_statistics(_device: int) -> dict[str, Any]:
    sizes = {"current": blocks.host.allocated_bytes, "peak": blocks.host.peak_bytes}
    return {f"{kind}_bytes": {"all": sizes} for kind in ("allocated", "reserved", "active")}


def reset_peak(_device: int) -> None:
    blocks.host.peak_bytes = blocks.host.allocated_bytes


def free_and_total(_device: int) -> tuple[int, int]:
    total = Properties.of(active()).total_memory
    return total - blocks.host.allocated_bytes, total


def stream_classes(torch: Any) -> tuple[type, type]:
    class Stream(torch.Stream):  # type: ignore[misc]
        def __new__(cls, device: Any = None, priority: int = 0, **identity: int) -> Any:
            torch.cuda.init()
            if identity:
                return super().__new__(cls, **identity)
            return super().__new__(cls, device="cuda", priority=priority)

        def __init__(self, *_: object, **__: object) -> None:
            pass

        @property
        def cuda_stream(self) -> int:
            return int(self.stream_id)

        @property
        def _as_parameter_(self) -> ctypes.c_void_p:
            return ctypes.c_void_p(self.cuda_stream)

        def record_event(self, event: Any = None) -> Any:
            event = event or Event()
            event.record(self)
            return event

        def wait_event(self, event: Any) -> None:
            event.wait(self)

        priority = 0
        priority_range = staticmethod(lambda: (0, -1))

    class Event(torch.Event):  # type: ignore[misc]
        def __new__(cls, enable_timing: bool = False, *_: bool, **__: bool) -> Any:
            torch.cuda.init()
            return super().__new__(cls, device="cuda", enable_timing=enable_timing)

        def __init__(self, *_: object, **__: object) -> None:
            pass

    for each in (Stream, Event):
        each.__module__, each.__qualname__ = "torch.cuda.streams", each.__name__
    return Stream, Event


@functools.cache
def complete(torch: Any) -> None:
    """These stay, since tensors on the GPU outlive a simulator."""
    cuda, native = torch.cuda, torch._C
    start = functools.partial(device.start, torch)

    def identity(stream: Any) -> tuple[int, int, int]:
        return stream.stream_id, 0, stream.device_type

    def default_stream(_index: int) -> tuple[int, int, int]:
        return 0, 0, int(native._autograd.DeviceType.CUDA)

    def new_storage(kind: type, *arguments: Any, **options: Any) -> Any:
        if torch.device(options.get("device") or "cpu").type != "cuda":
            return native.StorageBase.__new__(kind, *arguments, **options)
        return torch.ByteTensor(*arguments).to(options["device"]).untyped_storage()

    functions = {
        "getDeviceCount": lambda: 0,
        "getDevice": lambda: 0,
        "setDevice": select,
        "getArchFlags": lambda: active().target,
        "getCurrentStream": lambda index: identity(native._accelerator_getStream(index)),
        "getCurrentRawStream": lambda _index: 0,
        "getDefaultStream": default_stream,
        "setStream": lambda **stream: native._accelerator_setStream(torch.Stream(**stream)),
        "getAllocatorBackend": lambda: "native",
        "memoryStats": memory_statistics,
        "resetPeakMemoryStats": reset_peak,
        "get_sync_debug_mode": lambda: 0,
        "canDeviceAccessPeer": lambda *_: False,
    }
    idle = "synchronize emptyCache sleep ipc_collect resetAccumulatedMemoryStats setMemoryFraction"
    idle += " clearCublasWorkspaces"
    for name, function in (functions | dict.fromkeys(idle.split(), nothing)).items():
        setattr(native, f"_cuda_{name}", function)
    native._cuda_init = start
    cuda._cudart = SimpleNamespace(
        cudaMemGetInfo=free_and_total, cudaProfilerStart=lambda: 0, cudaProfilerStop=lambda: 0
    )
    cuda._queued_calls.clear()
    torch.backends.cudnn.enabled = False
    torch.UntypedStorage.__new__ = new_storage
    cuda._exchange_device = cuda._maybe_exchange_device = select
    cuda._get_device_properties = lambda _index: Properties.of(active())
    cuda.default_generators = (torch.default_generator,)
    cuda.graphs._cuda_isCurrentStreamCapturing = lambda: backlog.captured is not None
    cuda.graphs._graph_pool_handle = lambda: (0, 0)
    cuda.CUDAGraph = cuda.graphs.CUDAGraph = graphs.CUDAGraph
    native._host_emptyCache = nothing
    native._dynamo.guards._empty_strided_cuda = lambda sizes, strides, dtype: torch.empty_strided(
        sizes, strides, dtype=dtype, device="cuda"
    )
    cuda.nvtx._nvtx = SimpleNamespace(
        **dict.fromkeys(("rangePushA", "rangePop", "rangeStartA", "rangeEnd", "markA"), nothing)
    )
    cuda.Stream, cuda.Event = cuda.streams.Stream, cuda.streams.Event = stream_classes(torch)


def is_cpu_build(torch: Any) -> bool:
    return not torch._C._has_cuda


def install(torch: Any) -> None:
    def refuse() -> None:
        raise program.InputError(
            f"gfxsim gives a GPU only to the CPU build of PyTorch, which {torch.__version__} is not"
        )

    if not is_cpu_build(torch):
        # Otherwise a suite would skip its tests, and seem to pass.
        for name in () if active().takes_host_tensors else ("is_available", "_lazy_init"):
            replace(torch.cuda, name, refuse)
        return
    complete(torch)
    replace(torch._C, "_cuda_getDeviceCount", lambda: 1)
    replace(torch.cuda, "_cached_device_count", 1)
    replace(torch.version, "hip", ROCM_VERSION)
    if hasattr(torch.version, "rocm"):
        replace(torch.version, "rocm", ROCM_VERSION)
    if not active().takes_host_tensors:
        torch.cuda.init()
