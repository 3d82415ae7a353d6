"""Which simulator is in use, and the changes to other packages that last for as long as one is."""

import contextlib
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .imports import when_imported
from .program import InputError

if TYPE_CHECKING:
    from .simulator import Simulator

# For each package, the function that adapts it.
ADAPTERS = {
    "triton": "driver:install",
    "triton.profiler": "proton:install",
    "torch": "pytorch.cuda:install",
    "torch._dynamo.device_interface": "pytorch.inductor:refresh_interface",
    "torch._inductor.runtime.benchmarking": "pytorch.inductor:install",
    "torch._inductor.compile_fx": "pytorch.inductor:skip_graphs",
}

simulators: "list[Simulator]" = []
_followers: list[Callable[[], None]] = []
_changes = contextlib.ExitStack()


def active() -> "Simulator":
    if not simulators:
        raise InputError("this needs gfxsim's GPU, and no Simulator is active")
    return simulators[-1]


def replace(owner: Any, name: str, value: Any) -> None:
    """Until the last simulator is left."""
    own = vars(owner).get(name, getattr(owner, name))
    setattr(owner, name, value)
    _changes.callback(setattr, owner, name, own)


def follow(action: Callable[[], None]) -> None:
    """Does it now, and whenever another simulator becomes the active one."""
    _followers.append(action)
    _changes.callback(_followers.remove, action)
    action()


def tell_followers() -> None:
    for action in _followers:
        action()


def enter(simulator: "Simulator") -> None:
    simulators.append(simulator)
    if len(simulators) > 1:
        tell_followers()
        return
    try:
        for package, adapter in ADAPTERS.items():

            def adapt(module: Any, adapter: str = adapter) -> None:
                pkgutil.resolve_name(f"{__package__}.{adapter}")(module)

            _changes.callback(when_imported(package, adapt).cancel)
    except BaseException:
        leave()
        raise


def leave() -> None:
    simulators.pop()
    if not simulators:
        _changes.close()
    tell_followers()
