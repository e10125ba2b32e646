"""A float32 product of matrices, on the fused kernel's inner loop.

BLAS would round differently for each number of threads, and its threads would go on
spinning beside the kernel's.
"""

import threading
from typing import Any

import numpy as np
from numba import float32

from ..._jit import COMPILED, INNER_LOOP, jit
from .lanes import WIDTH, cast, store
from .products import strip_times
from .team import thread_limit

MULTIPLICATION = 4e-11
"""In nominal seconds."""
ROWS_AT_ONCE = 128
THREAD_SHARE = 15_000_000
"""The fewest multiplications that pay for starting a thread."""


class Factor:
    """A matrix, laid out once so that `rows @ factor` is quick."""

    __array_ufunc__ = None  # so that NumPy leaves `@` to this class

    def __init__(self, matrix: Any) -> None:
        inner, self.N = matrix.shape
        padded = np.zeros((-(-inner // 4) * 4, -(-self.N // WIDTH) * WIDTH), np.float32)
        padded[:inner, : self.N] = matrix
        self._strips = padded.reshape(len(padded), -1, WIDTH).swapaxes(0, 1).copy()

    def __rmatmul__(self, rows: Any) -> Any:
        strips, inner, _ = self._strips.shape
        padded, shape = rows, (-(-len(rows) // 4) * 4, inner)
        if (rows.shape, rows.dtype, rows.flags.carray) != (shape, np.float32, True):
            padded = np.zeros(shape, np.float32)
            padded[: len(rows), : rows.shape[1]] = rows
        if not COMPILED:
            return (padded @ np.hstack(list(self._strips)))[: len(rows), : self.N]
        result = np.empty((len(padded), strips * WIDTH), np.float32)
        count = max(1, min(thread_limit(), result.size * inner // THREAD_SHARE))
        jobs = [(padded, self._strips, result, k, count) for k in range(count)]
        helpers = [threading.Thread(target=_multiply, args=job) for job in jobs[1:]]
        for helper in helpers:
            helper.start()
        _multiply(*jobs[0])
        for helper in helpers:
            helper.join()
        return result[: len(rows), : self.N]


@jit(nogil=True, **INNER_LOOP)
def _multiply(rows: Any, strips: Any, result: Any, part: int, parts: int) -> None:
    """Fill one of so many `parts` of the columns of `result`."""
    span = range(part * len(strips) // parts, (part + 1) * len(strips) // parts)
    for top in range(0, len(rows), ROWS_AT_ONCE):
        for strip in span:
            for row in range(top, min(top + ROWS_AT_ONCE, len(rows)), 4):
                sums = strip_times(strips, strip, rows[row : row + 4], cast(0, float32))
                for k in range(4):
                    store(result, (row + k) * result.shape[1] + strip * WIDTH, sums[k])
