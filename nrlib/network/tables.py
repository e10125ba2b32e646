"""Any transfer function as piecewise polynomials, which compiled code can evaluate.

A piece is named by the leading bits of 1 + |h|, and by the sign of h. So the pieces
are 2^-bits wide up to |h| = 1 and widen in proportion beyond it. None straddles 0,
which makes ReLU exact.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._checks import Array
from .._jit import compiled_twin
from .._transfer import TRANSFERS, Transfer

OCTAVES = 110
LARGEST_INPUT = 2.0 ** (OCTAVES - 1)
FINEST_BITS = 10
"""Pieces are halved until they are accurate, or this fine, as a kink makes them."""
USUAL_INPUT = 30.0
"""Up to this size a function must be usable. Beyond it, only if a run goes there."""
LARGEST_MISFIT = 1e-3
"""How far a slope, or the table, may be off, relative to the function's size."""


class Table(NamedTuple):
    """Coefficients[piece, power] of f and f', in h minus the piece's inner edge."""

    values: Array
    slopes: Array
    bits: int


def tabulate(transfer: Transfer, degree: int, tolerance: float) -> Table:
    """Fit polynomials within `tolerance`. Where none fits at all, they are NaN."""
    # A user's function may read a variable that has changed since the last call.
    named = any(transfer is known for known in TRANSFERS.values())
    return (_tabulate_once if named else _tabulate)(transfer, degree, tolerance)


def _tabulate(transfer: Transfer, degree: int, tolerance: float) -> Table:
    for bits in range(5, FINEST_BITS + 1):
        steps = 1 + np.arange(2**bits) / 2**bits
        sizes = np.append(np.outer(2.0 ** np.arange(OCTAVES), steps), 2.0**OCTAVES) - 1
        edges = np.outer(sizes[:-1], [1, -1]).reshape(-1, 1)
        widths = np.outer(np.diff(sizes), [1, -1]).reshape(-1, 1)
        usual = np.abs(edges[:, 0]) < USUAL_INPUT
        error = _fit(transfer.function, edges[usual], widths[usual], degree)[1]
        if error.max() <= tolerance:
            break
    if not error.max() <= LARGEST_MISFIT:
        h = edges[usual][error.argmax(), 0]
        raise ValueError(f"transfer changes too abruptly near {h:.3g}")
    values, error = _fit(transfer.function, edges, widths, degree)
    values[~(error <= LARGEST_MISFIT)] = np.nan
    return Table(values, _fit(transfer.slope, edges, widths, degree)[0], bits)


_tabulate_once = functools.cache(_tabulate)


def evaluate(f: Transfer, h: Array, value: Array, slope: Array) -> None:
    """Set `value`, which may be h itself, to f(h), and `slope` to f'(h)."""
    value[:], slope[:] = sample(f.function, h), sample(f.slope, h)


@compiled_twin(evaluate, fastmath={"contract"})
def _look_up(f: Table, h: Array, value: Array, slope: Array) -> None:
    bits, dropped = slope.view(np.int64), 52 - f.bits
    for i in range(len(h)):
        size = abs(h[i]) if abs(h[i]) < LARGEST_INPUT else LARGEST_INPUT
        slope[i] = 1 + size  # borrowed, to read its bits and round them off
        leading = bits[i] >> dropped
        bits[i] = leading << dropped
        piece = 2 * (leading - (1023 << f.bits)) + np.signbit(h[i])
        t = h[i] - np.copysign(slope[i] - 1, h[i])
        y = dy = 0.0
        for power in range(f.values.shape[1] - 1, -1, -1):
            y = y * t + f.values[piece, power]
            dy = dy * t + f.slopes[piece, power]
        value[i], slope[i] = y, dy


def sample(function: Callable[[Array], Array], h: Array) -> Array:
    """Call a user's function, on inputs that may make it overflow."""
    try:
        with np.errstate(all="ignore"):
            result = np.asarray(function(h.flatten()), np.float64)
            return np.broadcast_to(result, h.size).reshape(h.shape)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "the function and slope of a Transfer must each map a NumPy array to an "
            f"array of real numbers with its shape: {error}"
        ) from error


def _fit(
    function: Callable[[Array], Array], edges: Array, widths: Array, degree: int
) -> tuple[Array, Array]:
    """Interpolate each piece. Also give its error, relative to the function's size."""
    # Chebyshev's points, every other one for the fit. The first is the inner edge, so
    # that small values keep their digits; it lies just inside, for a kink at 0.
    points = np.sin(np.pi / 2 * np.arange(2 * degree + 2) / (2 * degree + 1)) ** 2
    points[0] = 1e-100
    values = sample(function, edges + widths * points)
    powers = np.arange(1, degree + 1)
    basis = points[:, None] ** powers
    with np.errstate(all="ignore"):
        rise = values - values[:, :1]
        fitted = np.linalg.solve(basis[2::2], rise[:, 2::2].T).T
        error = np.abs(fitted @ basis.T - rise).max(axis=1)
        typical = np.abs(values[np.abs(edges[:, 0]) < 8]).max() + 1e-300
        size = np.maximum(np.abs(values).max(axis=1), typical)
        first = np.where(np.abs(values[:, :1]) < 1e-90 * typical, 0, values[:, :1])
        return np.hstack([first, fitted / widths**powers]), error / size


def check_slope(transfer: Transfer) -> None:
    """Refuse a slope whose integral from 0 is not the function."""
    for sign in 1, -1:
        h = sign * np.geomspace(1e-3, USUAL_INPUT + 1e-3, 2**15) - sign * 1e-3
        value = sample(transfer.function, h)
        rises = sample(transfer.slope, (h[1:] + h[:-1]) / 2) * np.diff(h)
        if not (finite := np.isfinite(value[:-1] + value[1:] + rises)).all():
            raise ValueError(f"transfer is not finite near {h[finite.argmin()]:.3g}")
        misfit = np.abs(np.cumsum(rises - np.diff(value)))
        # The function's variation so far, and at least that over inputs up to 3.
        size = np.cumsum(np.abs(np.diff(value)))
        size = np.maximum(size, size[np.abs(h[1:]) < 3][-1]) + 1e-6 * size[-1]
        if (wrong := misfit > LARGEST_MISFIT * size + 1e-12).any():
            k = wrong.argmax()
            raise ValueError(
                f"the slope of transfer does not match its function: from 0 to "
                f"{h[k + 1]:.3g} the function changes by {value[k + 1] - value[0]:.4g},"
                f" but the slope adds up to {rises[: k + 1].sum():.4g}"
            )
