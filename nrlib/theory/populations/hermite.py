"""Averages of any transfer function at two correlated Gaussian inputs.

Expand f(mean + sqrt(variance) z) in the orthonormal Hermite polynomials of z, with
coefficients a_n. By Mehler's formula, two inputs that correlate by rho then have

    <f f> = sum of a_n^2 rho^n.

The series of f' and f'' follow by a shift of the index. A kink makes them converge only
as a power of n, so the terms beyond the last are continued as a power law. Parseval's
theorem, for f and for f', gives its size and its exponent.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._checks import Array
from ..._jit import jit
from ..._transfer import Transfer, sample
from .._quadrature import Pieces, gauss

REACH = 13
"""Inputs are followed this many standard deviations from their mean."""
RULE, MOST_PANELS = gauss(16), 2000
ENDS = RULE.interpolate(np.array([0.0, 1.0])).T
TAIL = Pieces(np.array([0.0, 1, 2, 3, 4.5, 6, 8, 11, 15, 24]), 6)
"""Nodes in the logarithm of the part of the tail that lies beyond a term."""


class Response(NamedTuple):
    """The moments of f, laid out as those of its input: mean, frozen, dynamic."""

    moments: Array
    jacobian: Array  # of these by those
    well: Array  # <f' f'> at each lag


def respond(f: Transfer, moments: Array, terms: int, tolerance: float) -> Response:
    """Map a Gaussian input's mean, frozen variance and decaying covariance to f's."""
    mean, frozen = moments[0], max(moments[1], 0)
    moving = max(moments[2], 1e-30 * max(1, mean**2))
    dynamic, variance = np.clip(moments[2:], -moving, moving), frozen + moving
    z, weight, value, slope = _nodes(f, mean, math.sqrt(variance), terms, tolerance)
    average = weight @ value
    value -= average

    b = _coefficients(z, weight, slope, terms + 2)
    n, spread = np.arange(1, len(b) - 1), math.sqrt(variance)
    a, e = spread * b[:-2] / np.sqrt(n), b[2:] * np.sqrt(n + 1) / spread
    # The columns are <f f>, <f' f>, <f'' f> and <f' f'>. The first three are centred.
    series = np.zeros((len(n) + 1, 4))
    series[1:, :3] = np.column_stack([a * a, a * b[1:-1], a * e])
    series[:-1, 3] = b[:-2] ** 2
    far, rise = _sum(series, frozen / variance, dynamic / variance)

    steep, mixed = weight @ slope**2, weight * value * slope
    totals = weight @ value**2, mixed.sum(), mixed @ z / spread - steep, steep
    left = np.subtract(totals, series.sum(axis=0))
    if left[3] > 100 * tolerance * steep:
        tail_far, tail_rise = _tail(left, len(n) + 0.5, frozen, dynamic, variance)
        far, rise = far + tail_far, rise + tail_rise

    pair, shift, bend, well = np.column_stack([far, rise])
    jacobian = np.diag([b[0], 0, *(well[0] + well[1:])])
    jacobian[0, 1:3] = b[1] / spread / 2
    jacobian[1:, 0], jacobian[1:, 1] = 2 * shift, bend + well
    jacobian[1:, 2] += bend
    return Response(np.append(average, pair), jacobian, well[0] + well[1:])


def expand(f: Transfer, mean: float, spread: float, terms: int) -> tuple[float, Array]:
    """Return a rough a_0 and the next `terms`. The last stands for all later ones."""
    z, weight, value, _ = _nodes(f, mean, spread, 2 * terms, 1e-5)
    average, series = weight @ value, np.zeros(terms)
    found = _coefficients(z, weight, value - average, terms)[1:]
    series[: len(found)] = found
    series[-1] = math.sqrt(max(weight @ (value - average) ** 2 - found @ found, 0))
    return float(average), series


def _nodes(
    f: Transfer, mean: float, spread: float, terms: int, tolerance: float
) -> tuple[Array, Array, Array, Array]:
    """Return z, the normal weights, f and f', on panels that resolve f and each term.

    A panel is halved until the polynomial through its nodes meets f at both its edges.
    """
    edges = np.linspace(-REACH, REACH, 2 * math.ceil(REACH / 16 * terms**0.5) + 1)
    edges = np.union1d(edges, np.clip(-mean / spread, -REACH, REACH))  # a usual kink
    left, width, kept, size = edges[:-1], np.diff(edges), [], None
    for halvings in range(45):
        z = left[:, None] + width[:, None] * np.append(RULE.nodes, [0, 1])
        h = mean + spread * z
        value, slope = sample(f.function, h), sample(f.slope, h)
        if not np.abs([value, slope]).max() < 1e100:
            raise ValueError(
                f"transfer is not finite at some input between {h.min():.3g} and "
                f"{h.max():.3g}, or the activity runs away"
            )
        density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
        weight = density[:, :-2] * width[:, None] * RULE.weights
        inner = value[:, :-2]
        if size is None:
            size = np.sum(weight * np.abs(inner - np.sum(weight * inner)))
        misfit = np.abs(inner @ ENDS - value[:, -2:]).max(axis=1)
        misfit -= 1e-14 * (np.abs(value) + np.abs(slope * h)).max(axis=1)  # rounding
        rough = misfit * density.max(axis=1) > tolerance * size
        rough &= halvings < 44 and rough.sum() < MOST_PANELS // (1 + halvings)
        kept.append(np.array([z[:, :-2], weight, inner, slope[:, :-2]])[:, ~rough])
        if not rough.any():
            break
        half = width[rough] / 2
        left, width = np.append(left[rough], left[rough] + half), np.tile(half, 2)
    z, weight, value, slope = np.concatenate(kept, axis=1).reshape(4, -1)
    return z, weight, value, slope


@jit(fastmath={"reassoc", "contract"})
def _coefficients(z: Array, weight: Array, values: Array, terms: int) -> Array:
    """Return the Hermite coefficients of `values`, and stop once they hold it all."""
    now, before = np.sqrt(weight), np.zeros(len(z))
    values = values * now
    whole = left = (values * values).sum()
    result = np.zeros(terms)
    for n in range(terms):
        total, up, down = 0.0, 1 / math.sqrt(n + 1), math.sqrt(n / (n + 1))
        for i in range(len(z)):
            total += values[i] * now[i]
            now[i], before[i] = up * z[i] * now[i] - down * before[i], now[i]
        result[n] = total
        if n >= 3 and left <= 1e-14 * whole:
            return result[: n + 1]
        if n >= 2:
            left -= result[n - 2] ** 2
    return result


@jit(fastmath={"contract"})
def _sum(series: Array, start: float, steps: Array) -> tuple[Array, Array]:
    """Return each power series at `start`, and its rise over each of the `steps`.

    Horner's rule gives the rise without a subtraction, so a tiny one keeps its digits.
    """
    far, rise = np.zeros(4), np.zeros((4, len(steps)))
    for k in range(4):
        total, row = 0.0, rise[k]
        for n in range(len(series) - 1, -1, -1):
            for t in range(len(steps)):
                row[t] = row[t] * (start + steps[t]) + total * steps[t]
            total = total * start + series[n, k]
        far[k] = total
    return far, rise


def _tail(
    left: Array, first: float, frozen: float, dynamic: Array, variance: float
) -> tuple[Array, Array]:
    """Do as `_sum` for the terms from `first` on, which add up to what is `left`."""
    ratio = np.clip(first * left[0] / (variance * left[3]), 0.05, 0.99)
    powers = first * np.exp(np.minimum(TAIL.nodes * (1 / ratio - 1), 70))
    steep = TAIL.weights * np.exp(-TAIL.nodes)
    steep /= steep.sum()
    flat, well = steep / powers / np.sum(steep / powers), left[3] * steep
    # Each term of <f'' f> is nearly minus that of <f' f'>, and only their sum is flat.
    bend = (left[2] + left[3]) * flat - well
    series = np.array([variance * well / powers, left[1] * flat, bend, well])
    # Polynomials undershoot a tail, so the rise has to pass smoothly through zero.
    dynamic = np.maximum(dynamic, -frozen / 2)
    with np.errstate(divide="ignore", over="ignore"):
        higher = np.log1p((np.maximum(dynamic, 0) - dynamic[0]) / variance)
        apart = np.abs(np.log1p(dynamic / (frozen + 1e-300)))
        rise = np.exp(np.outer(powers, higher)) * -np.expm1(-np.outer(powers, apart))
        far = np.exp(powers * np.log1p(-(variance - frozen) / variance))
    return series @ far, series @ rise * np.sign(dynamic)
