"""A checked matrix with its labels, from anything that a user may pass as W."""

import numbers
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..._checks import Array, fits_in_memory, listed, real_array
from ..model.weights import Weights
from .containers import unpack
from .labels import find, match, require_distinct

if TYPE_CHECKING:
    import pandas as pd

LARGEST = 1e12
"""No weight, noise amplitude, bias, time constant or initial state may be larger."""


class Graph(Protocol):
    """A networkx graph, of any of its four kinds."""

    def is_directed(self) -> bool: ...
    def __iter__(self) -> Iterator[Hashable]: ...


Matrix: TypeAlias = (
    "ArrayLike | sparse.sparray | sparse.spmatrix | pd.DataFrame | Couplings | Graph"
)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Couplings:
    """A sparse W with a label for each neuron, as `couplings_from_edges` returns.

    Pass it wherever a W is taken. Multiply or divide it by a number, and add or
    subtract another with the same labels.

    Parameters
    ----------
    W
        Any matrix or graph that `measure` takes.
    labels
        A name for each row. By default those of W, or else 0, 1, 2 and so on.

    Attributes
    ----------
    matrix
        A SciPy ``csr_array`` of float64, whose entry ``[i, j]`` acts from j on i.
    labels
        A pandas ``Index``, for both the rows and the columns.

    Examples
    --------
    >>> import nrlib
    >>> W = nrlib.Couplings([[0, 0], [3, 0]], labels=["A", "B"])
    >>> (W + W.T / 2).to_frame()
         A    B
    A  0.0  1.5
    B  3.0  0.0
    """

    matrix: sparse.csr_array
    labels: "pd.Index"

    __array_ufunc__ = None  # so that a NumPy number times W comes here

    def __init__(self, W: Matrix, labels: Iterable[Hashable] | None = None) -> None:
        import pandas as pd

        values, own = checked_matrix(W)
        if isinstance(values, np.ndarray):
            fits_in_memory(32 * int(np.count_nonzero(values)), "W in sparse rows")
            where = values.nonzero()
            values = sparse.coo_array(
                (values[where].astype(np.float64), where), shape=values.shape
            )
        matrix = sparse.csr_array(values, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        N = matrix.shape[0]
        if labels is not None:
            own = _index(labels)
        elif own is None:
            own = pd.RangeIndex(N)
        if len(own) != N:
            raise ValueError(f"labels must have {N} names, as W has; got {len(own)}")
        require_distinct(own, "the rows of W")
        object.__setattr__(self, "matrix", matrix)
        object.__setattr__(self, "labels", own)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of neurons, twice."""
        return self.matrix.shape

    @property
    def T(self) -> "Couplings":
        """The transpose, in which every connection is reversed."""
        return Couplings(self.matrix.T, self.labels)

    def subset(self, labels: Iterable[Hashable]) -> "Couplings":
        """Return the connections among these neurons alone, in this order."""
        return self._at(self._find(labels))

    def drop(self, labels: Iterable[Hashable]) -> "Couplings":
        """Return the network without these neurons."""
        return self._at(np.delete(np.arange(self.shape[0]), self._find(labels)))

    def to_frame(self) -> "pd.DataFrame":
        """Return a dense DataFrame, whose rows receive and whose columns send."""
        import pandas as pd

        N = self.shape[0]
        fits_in_memory(8 * N**2, f"a dense W of {N} neurons")
        return pd.DataFrame(self.matrix.toarray(), self.labels, self.labels, copy=False)

    def _find(self, labels: Iterable[Hashable]) -> Any:
        wanted = _index(labels)
        if wanted.dtype.kind == "b" and self.labels.dtype.kind != "b":
            raise ValueError("labels must be names; for a mask, pass W.labels[mask]")
        positions = find(wanted, self.labels)
        if (positions < 0).any():
            raise ValueError(f"W has no neuron {listed(wanted[positions < 0])}")
        return positions

    def _at(self, positions: Any) -> "Couplings":
        if not len(positions):
            raise ValueError("no neuron of W would be left")
        return Couplings(self.matrix[positions][:, positions], self.labels[positions])

    def __mul__(self, factor: float) -> "Couplings":
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return Couplings(self.matrix * float(factor), self.labels)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Couplings":
        if not isinstance(divisor, numbers.Real):
            return NotImplemented
        return self * (1 / float(divisor))

    def __neg__(self) -> "Couplings":
        return self * -1

    def __add__(self, other: "Couplings") -> "Couplings":
        if not isinstance(other, Couplings):
            return NotImplemented
        order = match(other.labels, "the rows of the second matrix", self.labels)
        return Couplings(self.matrix + other.matrix[order][:, order], self.labels)

    def __sub__(self, other: "Couplings") -> "Couplings":
        return self + -other

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("W is sparse: use W.matrix, or W.to_frame() for a dense copy")

    def __repr__(self) -> str:
        return f"<Couplings of {self.shape[0]} neurons, {self.matrix.nnz} connections>"


def _index(labels: Iterable[Hashable]) -> "pd.Index":
    import pandas as pd

    if isinstance(labels, pd.Index):
        return labels
    names = [labels] if isinstance(labels, str) else list(labels)
    return pd.Index(names, tupleize_cols=False)


def checked_matrix(W: Any, gain: float = 1.0) -> "tuple[Weights, pd.Index | None]":
    """Return float64 sparse rows, or an array with the caller's data, and labels."""
    W, labels = (W.matrix, W.labels) if isinstance(W, Couplings) else unpack(W)
    if sparse.issparse(W):
        if W.dtype.kind not in "biuf":
            raise ValueError(f"W must hold real numbers, got type {W.dtype}")
        if W.format == "coo":  # repeated entries must not add up in a narrow type
            W = sparse.coo_array((W.data.astype(np.float64), W.coords), shape=W.shape)
        W = sparse.csr_array(W, dtype=np.float64)
    else:
        plain = isinstance(W, np.ndarray) and not np.ma.is_masked(W)
        W = np.asarray(W) if plain and W.dtype.kind in "biuf" else reals("W", W, labels)
    if W.ndim != 2 or W.shape[0] != W.shape[1] or W.shape[0] == 0:
        raise ValueError(f"W must be a square matrix, got shape {W.shape}")
    if abs(gain) * bounded("W", W, labels) > LARGEST:
        raise ValueError(f"gain times W must be within ±{LARGEST:g}")
    return W, labels


def reals(name: str, value: Any, labels: "pd.Index | None") -> Array:
    """Return `value` as `real_array` does, but say where a NaN is."""
    try:
        return real_array(name, value)
    except ValueError as error:
        place = ""
        with suppress(TypeError, ValueError, IndexError):
            if (array := np.asarray(value)).dtype.kind in "fO":
                gaps = np.isnan(array.astype(np.float64))
                place = _place(np.argwhere(gaps)[0], labels)
        raise ValueError(f"{error}{place and ', as it is'}{place}") from None


def bounded(name: str, array: Any, labels: "pd.Index | None") -> float:
    """Return the largest size in a dense or sparse array, which has a limit."""
    values = array.data if sparse.issparse(array) else array
    extremes = float(values.min(initial=0)), float(values.max(initial=0))
    for extreme, search in zip(extremes, (np.argmin, np.argmax), strict=True):
        if not abs(extreme) <= LARGEST:
            k = search(values)  # which finds the first NaN too
            if sparse.issparse(array):
                index: Any = [axis[k] for axis in array.tocoo().coords]
            else:
                index = np.unravel_index(k, array.shape)
            raise ValueError(
                f"{name} must be finite, and within ±{LARGEST:g}; got {extreme:g}"
                + _place(index, labels)
            )
    return max(map(abs, extremes))


def _place(index: Any, labels: "pd.Index | None") -> str:
    """Describe an entry of a matrix, or of one value a neuron."""
    names = [int(k) for k in index]
    if labels is not None:
        names = list(labels[names])
    if len(names) == 2:
        return f" at (row, column) {tuple(names)}"
    return f" at neuron {names[0]!r}" if len(names) == 1 else ""
