"""Compile with numba, and keep the result on disk for the next process."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

import numba
from numba.core import caching, event

from ._progress import CompileNotice
from ._source import FINGERPRINTS

COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]
"""False under NUMBA_DISABLE_JIT=1, when jitted functions run as plain Python."""
INNER_LOOP: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
"""Options for a function that allocates nothing, and so need not count references."""

event.register("numba:compile", CompileNotice())


class SeparateFiles(caching.FunctionCache):
    """A cache with an index of its own for each signature and processor.

    numba numbers a function's files in one index, without a lock. Two processes could
    give one number to different kernels, and a third would load the wrong one.
    """

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self.function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        own = self._for(sig, target_context.codegen())
        return own.load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        self._for(sig, data.codegen).save_overload(sig, data)

    def _for(self, signature: Any, codegen: Any) -> Any:
        key = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode())
        renamed = FunctionType(self.function.__code__, self.function.__globals__)
        renamed.__qualname__ = f"{self.function.__qualname__}_{key.hexdigest()[:16]}"
        return caching.FunctionCache(renamed)


def jit(**options: Any) -> Callable[[Any], Any]:
    """Return `numba.njit` with these options, and its cache where that can be had."""

    def decorate(function: Any) -> Any:
        # numba names a cache file after the function, and checks it against that
        # function's own file alone. This name changes with any file that it may inline.
        part = function.__module__.split(".")[1]
        function.__qualname__ += f"_{FINGERPRINTS[part]}"
        dispatcher = numba.njit(**options)(function)
        with suppress(RuntimeError):  # neither the package nor home is writable
            dispatcher._cache = SeparateFiles(function)
        return dispatcher

    return decorate
