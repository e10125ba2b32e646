"""Any transfer function as piecewise polynomials, which compiled code can evaluate.

A piece is named by the leading bits of 1 + |h|, and by the sign of h. So the pieces
are 2^-bits wide up to |h| = 1 and widen in proportion beyond it. None straddles 0,
which makes ReLU exact.

Where a user's function has a kink, or bends on a finer scale, its piece is bisected
until every part fits. Those parts are found by a slower search.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba import float64, int64

from ..._checks import Array
from ..._jit import INNER_LOOP, jit
from ..._transfer import (
    CHECKED_INPUT,
    LARGEST_MISFIT,
    TRANSFERS,
    USUAL_INPUT,
    Transfer,
    sample,
)
from .lanes import (
    WIDTH,
    cast,
    copysign,
    gather,
    inline,
    load,
    minimum,
    store,
    total,
    view,
)

OCTAVES = 110
LARGEST_INPUT = 2.0 ** (OCTAVES - 1)
BITS = {3: 7, 7: 5}
"""For each degree. Named functions are then good to 1e-10 and to 1e-14."""
MISFIT = 1e-13
"""A piece that is further off than this, relative to the function, is bisected."""
BISECTIONS, PARTS_AT_ONCE = 48, 1024
"""These bound the work on a function that is rough everywhere."""


class Table(NamedTuple):
    """Polynomials in h minus the inner edge of a piece. With none, f is linear."""

    pieces: Array = np.empty((0, 4))  # [piece, power], and NaN if it was bisected
    bits: int = 0
    starts: Array = np.empty(0)  # of the parts, in order
    parts: Array = np.empty((0, 0))  # the inner edge, then the powers for f and for f'


def tabulate(transfer: str | Transfer, *, exact: bool) -> Table:
    """Return the table for f. A named one has quicker cubics, unless `exact`."""
    if isinstance(transfer, Transfer):  # it may read a variable that has since changed
        return _own(transfer)
    return Table() if transfer == "linear" else _named(transfer, 7 if exact else 3)


@functools.cache
def _named(name: str, degree: int) -> Table:
    return Table(_fit(TRANSFERS[name], *_pieces(degree), degree)[0], BITS[degree])


def _own(transfer: Transfer) -> Table:
    edges, widths = _pieces(7)
    pieces, _, error, size = _fit(transfer, edges, widths, 7)
    typical = size[np.abs(edges) < 8].max() + 1e-300
    rough = ~(error <= MISFIT * np.maximum(size, typical))
    pieces[rough] = np.nan
    if not rough.any():
        return Table(pieces, BITS[7])

    edges, widths, finished = edges[rough], widths[rough], []
    for left in range(BISECTIONS, -1, -1):
        values, slopes, error, size = _fit(transfer, edges, widths, 7)
        misfit = error / np.maximum(size, typical)
        values[~(misfit <= LARGEST_MISFIT)] = np.nan
        cut = (misfit > MISFIT) & (np.abs(edges) < CHECKED_INPUT)
        cut &= np.cumsum(cut) <= (PARTS_AT_ONCE if left else 0)  # nearest to 0 first
        starts = np.minimum(edges, edges + widths)
        finished.append(np.column_stack([starts, edges, values, slopes])[~cut])
        if not cut.any():
            break
        edges = (edges[cut, None] + np.outer(widths[cut], [0, 0.5])).ravel()
        widths = np.repeat(widths[cut] / 2, 2)
    parts = np.concatenate(finished)
    parts = parts[parts[:, 0].argsort()]
    if (unfit := np.isnan(parts[:, 2]) & (np.abs(parts[:, 0]) < USUAL_INPUT)).any():
        raise ValueError(f"transfer changes too abruptly near {parts[unfit][0, 0]:.3g}")
    return Table(pieces, BITS[7], parts[:, 0].copy(), parts[:, 1:].copy())


def _pieces(degree: int) -> tuple[Array, Array]:
    """Return the inner edge of each piece, and its width with the sign of h."""
    steps = 1 + np.arange(2 ** BITS[degree]) / 2 ** BITS[degree]
    sizes = np.append(np.outer(2.0 ** np.arange(OCTAVES), steps), 2.0**OCTAVES) - 1
    edges, widths = np.outer(sizes[:-1], [1, -1]), np.outer(np.diff(sizes), [1, -1])
    return edges.ravel(), widths.ravel()


@np.errstate(all="ignore")
def _fit(
    transfer: Transfer, edges: Array, widths: Array, degree: int
) -> tuple[Array, Array, Array, Array]:
    """Interpolate f and f' on each piece. Also give the error in f, and its size."""
    # Chebyshev's points, every other one for the fit. The first is the inner edge, so
    # that small values keep their digits.
    points = np.sin(np.pi / 2 * np.arange(2 * degree + 2) / (2 * degree + 1)) ** 2
    h, powers = edges[:, None] + np.outer(widths, points), np.arange(1, degree + 1)
    basis = points[:, None] ** powers

    def through(values: Array) -> tuple[Array, Array]:
        rise = values - values[:, :1]
        fitted = np.linalg.solve(basis[2::2], rise[:, 2::2].T).T
        error = np.abs(np.einsum("pk,nk->pn", fitted, basis) - rise).max(axis=1)
        return np.hstack([values[:, :1], fitted / widths[:, None] ** powers]), error

    values = sample(transfer.function, h)
    # At a kink on an edge, take the slope on this piece's side of it.
    h[:, 0] += widths * 1e-12 * np.maximum(np.abs(edges), 1e-100)
    h[:, -1] = np.nextafter(h[:, -1], edges)
    slopes = sample(transfer.slope, h)
    (of_f, error), (of_slope, slope_error) = through(values), through(slopes)
    size = np.max(np.abs(values) + np.abs(slopes * edges[:, None]), axis=1)
    return of_f, of_slope, np.maximum(error, slope_error * np.abs(widths) / 100), size


@inline
def look_up(f: Table, h: Any, room: Array) -> Any:
    """Return f(h) and f'(h) in each lane. `room` holds three numbers a lane."""
    if len(f.pieces) == 0:
        return h, cast(1.0, float64)
    size, dropped = minimum(copysign(h, 1.0), LARGEST_INPUT), 52 - f.bits
    leading = view(1 + size, int64) >> dropped
    piece = ((leading - (1023 << f.bits)) << 1) + (view(h, int64) >> 63)
    t = h - copysign(view(leading << dropped, float64) - 1, h)
    if f.pieces.shape[1] == 4:
        c0, c1, c2, c3 = gather(f.pieces, piece)
        return c0 + t * (c1 + t * (c2 + t * c3)), c1 + t * (2 * c2 + 3 * t * c3)

    c0, c1, c2, c3 = gather(f.pieces, piece << 1)
    c4, c5, c6, value = gather(f.pieces, (piece << 1) + 1)
    slope = cast(0.0, float64)
    for coefficient in c6, c5, c4, c3, c2, c1, c0:  # Horner's rule
        value, slope = value * t + coefficient, slope * t + value
    if len(f.starts) and np.isnan(total(c0)):
        for k, lanes in enumerate((value, slope, h)):
            store(room, k * WIDTH, lanes)
        _search(f.starts, f.parts, room)
        value, slope = load(room, 0), load(room, WIDTH)
    return value, slope


@jit(**INNER_LOOP)
def _search(starts: Array, parts: Array, room: Array) -> None:
    """Mend the values and slopes in `room` that are NaN, from the h after them."""
    for lane in range(WIDTH):
        if np.isnan(room[lane]):
            h = room[2 * WIDTH + lane]
            # Rounding 1 + |h| can put h in a piece that it is just short of.
            part = np.searchsorted(starts, h + 4e-16 * (1 + abs(h)), side="right") - 1
            t, value, slope = h - parts[part, 0], 0.0, 0.0
            for power in range(7, -1, -1):
                value = value * t + parts[part, 1 + power]
                slope = slope * t + parts[part, 9 + power]
            room[lane], room[WIDTH + lane] = value, slope
