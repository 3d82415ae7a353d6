"""Changes a module as soon as the program has imported it, and no sooner."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Action = Callable[[Any], None]


class Watch:
    """An entry of `sys.meta_path` that lets the others find the module."""

    def __init__(self, name: str, action: Action) -> None:
        self._name = name
        self._action = action
        self._is_finding = False
        self.has_acted = False

    def cancel(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, _path: Any, _target: Any = None, /) -> ModuleSpec | None:
        if name != self._name or self._is_finding:
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            self.cancel()
            self.has_acted = True
            self._action(module)

        spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec


def when_imported(name: str, action: Action) -> Watch:
    watch = Watch(name, action)
    if sys.modules.get(name):
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, watch)
    return watch
