"""A float32 product of matrices, on the fused kernel's inner loop.

BLAS would round differently for each number of threads, and its threads would go on
spinning beside the kernel's.
"""

from typing import Any

import numpy as np
from numba import float32

from ...._jit import COMPILED, INNER_LOOP, jit
from .lanes import WIDTH, cast, store
from .products import strip_times

MULTIPLY_WORK = 1.5
"""One multiplication here takes about as long as this many packed weights."""
ROWS_AT_ONCE = 64


class Factor:
    """A square matrix, laid out once so that `rows @ factor` is quick."""

    __array_ufunc__ = None  # so that NumPy leaves `@` to this class

    def __init__(self, matrix: Any) -> None:
        self.N = N = len(matrix)
        padded = np.zeros((-(-N // 4) * 4, -(-N // WIDTH) * WIDTH), np.float32)
        padded[:N, :N] = matrix
        self._strips = padded.reshape(len(padded), -1, WIDTH).swapaxes(0, 1).copy()

    def __rmatmul__(self, rows: Any) -> Any:
        strips, inner, _ = self._strips.shape
        padded = np.zeros((-(-len(rows) // 4) * 4, inner), np.float32)
        padded[: len(rows), : self.N] = rows
        result = np.empty((len(padded), strips * WIDTH), np.float32)
        if COMPILED:
            _multiply(padded, self._strips, result)
        else:
            result = padded @ np.concatenate(self._strips, axis=1)
        return result[: len(rows), : self.N]


@jit(nogil=True, **INNER_LOOP)
def _multiply(rows: Any, strips: Any, result: Any) -> None:
    for top in range(0, len(rows), ROWS_AT_ONCE):
        for strip in range(len(strips)):
            for row in range(top, min(top + ROWS_AT_ONCE, len(rows)), 4):
                sums = strip_times(strips, strip, rows[row : row + 4], cast(0, float32))
                for k in range(4):
                    store(result, (row + k) * result.shape[1] + strip * WIDTH, sums[k])
