"""Compile with numba, and keep the result on disk for the next process."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from ._progress import CompileNotice
from ._source import FINGERPRINTS

COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]
"""False under NUMBA_DISABLE_JIT=1, when jitted functions run as plain Python."""
INNER_LOOP: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
"""Options for a function that allocates nothing, and so need not count references."""

event.register("numba:compile", CompileNotice())


def jit(**options: Any) -> Callable[[Any], Any]:
    """Return `numba.njit` with these options, and its cache where that can be had."""

    def decorate(function: Any) -> Any:
        # numba names a cache file after the function, and checks it against that
        # function's own file alone. This name changes with any file that it may inline.
        part = function.__module__.split(".")[1]
        function.__qualname__ += f"_{FINGERPRINTS[part]}"
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # neither the package nor the home folder is writable
            return numba.njit(**options)(function)

    return decorate
