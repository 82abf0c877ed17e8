"""Pickles functions for PCs that have the environment's packages, and none of the caller's files."""

import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any


class Pickler:
    def __init__(self) -> None:
        try:
            import cloudpickle
        except ImportError:
            raise ImportError("An executor needs cloudpickle. Run: pip install cloudpickle") from None
        self._cloudpickle = cloudpickle
        self._seen: set[str] = set()
        self._last = b""
        self.dumps: Callable[[Any], bytes] = cloudpickle.dumps
        self.package = f"cloudpickle={cloudpickle.__version__.split('.')[0]}"

    def function(self, function: Callable[..., Any]) -> bytes:
        """The same function gives the same object, which a batch then holds once."""
        if len(self._seen) != len(sys.modules):
            self._carry_own_modules()
        pickled = self.dumps(function)
        if pickled == (last := self._last):
            return last
        self._last = pickled
        return pickled

    def _carry_own_modules(self) -> None:
        modules = sys.modules.copy()
        for name in modules.keys() - self._seen:
            if is_own(name, modules[name]):
                self._cloudpickle.register_pickle_by_value(modules[name])
        self._seen = set(modules)


def is_own(name: str, module: object) -> bool:
    """Whether this is a .py file of the user's, and no part of Python or of an installed package."""
    if type(module) is not ModuleType or vars(module).get("__name__") != name:
        return False
    path = Path(vars(module).get("__file__") or "")
    installed = name.partition(".")[0] in sys.stdlib_module_names or {"site-packages", "dist-packages"} & {*path.parts}
    return path.suffix == ".py" and not installed
