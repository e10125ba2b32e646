"""The matrix W: its float64 product in compiled code, and its loops."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._checks import Array, fits_in_memory
from .._jit import INNER_LOOP, compiled_twin, jit

Weights: TypeAlias = "NDArray[Any] | sparse.csr_array"
"""A checked W: the caller's own array, of any real type, or float64 sparse rows."""
Labels: TypeAlias = NDArray[np.int32]

INDEXED = 16
"""A weight in sparse rows takes about as long to use as this many packed ones."""
SMALL_NETWORK = 32
"""Up to this size the layout of W hardly matters, so it is always sparse rows."""


class Rows(NamedTuple):
    """W in float64, row after row. Without `starts` and `columns` it is dense."""

    values: Array
    starts: NDArray[np.int64]
    columns: NDArray[np.int32]


def compact(W: Weights) -> Weights:
    """Return W as sparse rows if it is small, or so empty that those are faster."""
    N = W.shape[0]
    if not isinstance(W, np.ndarray):
        if not W.has_canonical_format:  # SciPy would tidy the caller's own arrays
            W = W.copy()
            W.sum_duplicates()
        return W
    if N <= SMALL_NETWORK:
        return sparse.csr_array(W.astype(np.float64))
    some = W[:: N // SMALL_NETWORK]
    if np.count_nonzero(some) * INDEXED > some.size:
        return W
    fits_in_memory(32 * int(np.count_nonzero(W)), f"W of {N} neurons")
    where = W.nonzero()
    return sparse.csr_array((W[where].astype(np.float64), where), shape=W.shape)


def as_dense(W: Weights) -> Array:
    """Return W as a float64 array."""
    return np.asarray(W, np.float64) if isinstance(W, np.ndarray) else W.toarray()


def copy_size(W: Weights) -> int:
    """Return the bytes that `as_rows` has to copy from a dense W."""
    if not isinstance(W, np.ndarray) or (
        W.dtype == np.float64 and W.flags.c_contiguous
    ):
        return 0
    return 8 * W.size


def as_rows(W: Weights) -> Rows:
    """Lay W out for `multiply`, sharing its memory where that is possible."""
    if isinstance(W, np.ndarray):
        fits_in_memory(copy_size(W), f"a float64 copy of W of {len(W)} neurons")
        values, starts, columns = W, np.empty(0), np.empty(0)
    else:
        values, starts, columns = W.data, W.indptr, W.indices
    return Rows(
        frozen(values).reshape(-1),
        frozen(starts, np.int64),
        frozen(columns, np.int32),
    )


def product(W: Weights, x: Array) -> Array:
    """Return W x in float64, with no copy of W.

    It avoids BLAS, whose rounding depends on the number of threads.
    """
    if not isinstance(W, np.ndarray):
        return W @ x
    rows, out = max(1, 2**17 // len(W)), np.empty(len(W))
    for start in range(0, len(W), rows):
        _dot_rows(frozen(W[start : start + rows]), frozen(x), out[start:])
    return out


def frozen(array: Any, dtype: Any = np.float64) -> Any:
    """Return a read-only view, since numba would compile again for each kind."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


@jit(fastmath={"reassoc", "contract"}, **INNER_LOOP)
def _dot_rows(rows: Array, x: Array, out: Array) -> None:
    for i in range(len(rows)):
        total = 0.0
        for j in range(len(x)):
            total += rows[i, j] * x[j]
        out[i] = total


def multiply(W: Weights, x: Array, out: Array) -> None:
    """Set `out` to W x. In compiled code W is `Rows`."""
    out[:] = product(W, x)


@compiled_twin(multiply, fastmath={"reassoc", "contract"})
def _multiply_rows(W: Rows, x: Array, out: Array) -> None:
    N = len(x)
    if len(W.starts):
        for i in range(N):
            total = 0.0
            for k in range(np.uintp(W.starts[i]), np.uintp(W.starts[i + 1])):
                total += W.values[k] * x[np.uintp(W.columns[k])]
            out[i] = total
        return
    for top in range(0, N, 4):  # four rows at once share each reading of x
        i = min(top, N - 4)
        a, b = W.values[i * N :], W.values[(i + 1) * N :]
        c, d = W.values[(i + 2) * N :], W.values[(i + 3) * N :]
        p = q = r = s = 0.0
        for j in range(N):
            p, q = p + a[j] * x[j], q + b[j] * x[j]
            r, s = r + c[j] * x[j], s + d[j] * x[j]
        out[i], out[i + 1], out[i + 2], out[i + 3] = p, q, r, s


def components(W: Weights) -> Labels:
    """Number the strongly connected components: the sets of neurons joined by loops.

    In their order W is block triangular, and so is every Jacobian of the network. The
    blocks on the diagonal therefore hold all its eigenvalues and Lyapunov exponents.
    """
    from scipy.sparse import csgraph

    if isinstance(W, np.ndarray):
        if W[0, 1:].all() and W[1:, 0].all():  # all are joined through the first
            return np.zeros(len(W), np.int32)
        fits_in_memory(W.size + 32 * int(np.count_nonzero(W)), f"W of {len(W)} neurons")
    return csgraph.connected_components(sparse.csr_array(W != 0), connection="strong")[
        1
    ]


def within(W: Weights, component: Labels) -> Weights:
    """Return W without the connections from one component to another."""
    if not component.any():
        return W
    if isinstance(W, np.ndarray):
        fits_in_memory(9 * W.size, f"the loops in W of {len(W)} neurons")
        return compact(np.where(component[:, None] == component, W, 0))
    loops = W.copy()
    loops.data[np.repeat(component, np.diff(W.indptr)) != component[W.indices]] = 0
    loops.eliminate_zeros()
    return loops
