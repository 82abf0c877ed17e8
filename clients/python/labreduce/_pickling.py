"""Pickles functions for PCs that have the environment's packages, and none of the caller's files."""

import io
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

# What `from random import gauss` draws from. A copy of one would give every batch of calls the same numbers.
SHARED_GENERATORS = (("random", "_inst"), ("numpy.random.mtrand", "_rand"))


class Pickler:
    def __init__(self) -> None:
        try:
            import cloudpickle
        except ImportError:
            raise ImportError("An executor needs cloudpickle. Run: pip install cloudpickle") from None

        class SharingGenerators(cloudpickle.CloudPickler):
            def reducer_override(self, item: object) -> Any:
                for module, name in SHARED_GENERATORS:
                    if item is getattr(sys.modules.get(module), name, self):
                        return pkgutil.resolve_name, (f"{module}:{name}",)
                return super().reducer_override(item)

        self._cloudpickle = cloudpickle
        self._kind = SharingGenerators
        self._seen: set[str] = set()
        self._last = b""
        self.package = f"cloudpickle={cloudpickle.__version__.split('.')[0]}"

    def dumps(self, item: object) -> bytes:
        file = io.BytesIO()
        self._kind(file).dump(item)
        return file.getvalue()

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
