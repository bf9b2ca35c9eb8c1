"""How the loops are compiled."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from cpu_reference import formulas

_SOURCES = sorted([*Path(__file__).parent.glob("*.py"), *Path(formulas.__file__).parent.glob("*.py")])
_DIGEST = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()
_say_once = cache(logging.getLogger("vehdet_gpu").warning)


class _Cache(FunctionCache):
    """Numba watches only a function's own file, but constants and callees from other files are compiled in too."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), _DIGEST

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which is a third of the time to the first result."""
        rtsys.initialize(context)
        loaded = self._load_overload(signature, context)
        if loaded is None and sys.stderr.isatty():
            _say_once("Compiling for this processor. It takes about half a minute, and only the first time.")
        return loaded


def stage(function: Callable) -> Any:
    """Compile a function that Python calls: cached on disk, and free to run beside other threads."""
    compiled = njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _Cache(function)
    return compiled


def inner(function: Callable) -> Any:
    """Compile a function that only stages call. It cannot allocate, so its arrays need no reference counts."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return njit(error_model="numpy", forceinline=True, _nrt=False, **options)(function)


for _, formula in inspect.getmembers(formulas, inspect.isfunction):
    register_jitable(error_model="numpy", forceinline=True, _nrt=False)(formula)
