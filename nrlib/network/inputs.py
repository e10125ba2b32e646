"""Turn what a user passes into a checked model, a start and a source of noise."""

import sys
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from .._checks import Array, Seed, generator, nonnegative, number, real_array
from .._transfer import Transfer, any_transfer
from .model import FORMS, Model
from .tables import check_slope
from .weights import Weights, compact

if TYPE_CHECKING:
    import pandas as pd

Matrix: TypeAlias = "ArrayLike | sparse.sparray | sparse.spmatrix | pd.DataFrame"

LARGEST = 1e12
"""No weight, noise amplitude, bias, time constant or initial state may be larger."""
SMALLEST_NOISE = 1e-12
"""Weaker noise is lost in the rounding of a float64 state."""


def make_model(
    W: Matrix,
    sigma: ArrayLike,
    form: str = "rate",
    transfer: str | Transfer = "tanh",
    bias: ArrayLike = 0.0,
    tau: ArrayLike = 1.0,
    gain: float = 1.0,
    *,
    noiseless: bool = False,
) -> Model:
    """Check the inputs. `noiseless` allows sigma = 0."""
    if not isinstance(form, str) or form not in FORMS:
        raise ValueError(f"form must be {' or '.join(FORMS)}, got {form!r}")
    if any_transfer(transfer) is transfer:
        check_slope(transfer)
    gain = number("gain", gain, -LARGEST, LARGEST)
    labels = None
    if _is_pandas(W, "DataFrame"):
        W, labels = _unlabel(W)
    matrix = _matrix(W, gain)
    N = matrix.shape[0]
    sigma = nonnegative("sigma", _per_neuron("sigma", sigma, N, labels))
    checked = sigma[sigma > 0] if noiseless else sigma
    if (checked < SMALLEST_NOISE).any():
        raise ValueError(
            f"sigma must be at least {SMALLEST_NOISE:g}, got {checked.min():g}: "
            "entropy production grows as 1/sigma**2"
        )
    tau = _per_neuron("tau", tau, N, labels)
    if tau.min() < 1 / LARGEST:
        raise ValueError(f"tau must be at least {1 / LARGEST:g}, got {tau.min():g}")
    bias = _per_neuron("bias", bias, N, labels)
    return Model(compact(matrix), sigma, form, transfer, bias, tau, gain, labels)


def make_start(
    model: Model, x0: ArrayLike | None, rng: Seed
) -> tuple[Array, np.random.Generator]:
    """Return the initial state, and a generator for the noise.

    The default state is drawn even if it is not needed, so that x0 has no bearing on
    the noise that a seed gives.
    """
    rng = generator(rng)
    start = rng.random(model.N)
    if x0 is not None:
        start = _per_neuron("x0", x0, model.N, model.labels)
    return start, np.random.default_rng(rng.integers(2**63, size=4))


def _is_pandas(value: Any, kind: str) -> bool:
    # Whoever has made a pandas object has imported pandas.
    return "pandas" in sys.modules and isinstance(
        value, getattr(sys.modules["pandas"], kind)
    )


def _listed(labels: Any) -> str:
    labels = list(labels)
    more = f" and {len(labels) - 8} more" if len(labels) > 8 else ""
    return ", ".join(map(repr, labels[:8])) + more


def _match(labels: Any, name: str, rows: Any) -> None:
    """Refuse labels that are missing, repeated, or not those of the rows of W."""
    missing = labels.to_frame().isna().any(axis=1).to_numpy()
    if missing.any():
        positions = np.flatnonzero(missing).tolist()
        raise ValueError(f"{name} lack a label at position {_listed(positions)}")
    if labels.has_duplicates:
        repeated = labels[labels.duplicated()].unique()
        raise ValueError(f"{name} repeat the labels {_listed(repeated)}")
    sides = (name, labels, rows), ("the rows of W", rows, labels)
    faults = [
        f"only {side} have {_listed(extra)}"
        for side, own, other in sides
        if len(extra := own[~own.isin(other)])
    ]
    if faults:
        raise ValueError(f"labels do not match: {'; '.join(faults)}")


def _unlabel(frame: Any) -> tuple[Array, Any]:
    """Return a DataFrame's values with the columns in the order of the rows."""
    import pandas as pd

    labels = frame.index
    _match(labels, "the rows of W", labels)
    _match(frame.columns, "the columns of W", labels)
    frame = frame.reindex(columns=labels)
    numbers = frame
    if not all(dtype.kind in "biufc" for dtype in frame.dtypes):
        numbers = frame.apply(pd.to_numeric, errors="coerce")
    gaps = np.argwhere(numbers.isna().to_numpy())
    if len(gaps):
        cells = zip(labels[gaps[:, 0]], labels[gaps[:, 1]], strict=True)
        raise ValueError(
            f"W has empty or non-numeric cells at (row, column) {_listed(cells)}; "
            "if empty means no connection, pass W.fillna(0)"
        )
    return numbers.to_numpy(), labels


def _matrix(W: Any, gain: float) -> Weights:
    """Return W as float64 sparse rows, or as an array that shares the caller's data."""
    if sparse.issparse(W):
        if W.dtype.kind not in "biuf":
            raise ValueError(f"W must hold real numbers, got type {W.dtype}")
        if W.format == "coo":  # repeated entries must not add up in a narrow type
            W = sparse.coo_array((W.data.astype(np.float64), W.coords), shape=W.shape)
        W = sparse.csr_array(W, dtype=np.float64)
        values = W.data
    else:
        plain = isinstance(W, np.ndarray) and not np.ma.is_masked(W)
        W = np.asarray(W) if plain and W.dtype.kind in "biuf" else real_array("W", W)
        values = W
    if W.ndim != 2 or W.shape[0] != W.shape[1] or W.shape[0] == 0:
        raise ValueError(f"W must be a square matrix, got shape {W.shape}")
    if abs(gain) * _bounded("W", values) > LARGEST:
        raise ValueError(f"gain times W must be within ±{LARGEST:g}")
    return W


def _bounded(name: str, values: Any) -> float:
    """Return the largest size among `values`, which must not be too large."""
    extremes = float(values.min(initial=0)), float(values.max(initial=0))
    for extreme in extremes:
        if not abs(extreme) <= LARGEST:
            raise ValueError(
                f"{name} must be finite, and within ±{LARGEST:g}; got {extreme:g}"
            )
    return max(map(abs, extremes))


def _per_neuron(name: str, value: Any, N: int, labels: Any) -> Array:
    """Return one number a neuron. A Series is matched to a labelled W by label."""
    if labels is not None and _is_pandas(value, "Series"):
        _match(value.index, f"the entries of {name}", labels)
        value = value.reindex(labels)
    array = real_array(name, value)
    if array.shape not in ((), (N,)):
        raise ValueError(
            f"{name} must be one number or {N}, one a neuron; got shape {array.shape}"
        )
    _bounded(name, array)
    return np.full(N, array)
