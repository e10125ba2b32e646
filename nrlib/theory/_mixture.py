"""Two-time Gaussian averages of a transfer function, at unequal variances.

A saturating function is, to about 1e-8, a short sum of error functions,
phi(h) = sum_k w_k erf(b_k h), and a pair of those has an exact average:

    <erf(b eta) erf(b' eta')> = (2/pi) arcsin(rho r r'),  r^2 = 2 b^2 v / (1 + 2 b^2 v),

where v is the variance of eta and rho the correlation coefficient. Unlike a Hermite
quadrature, this stays accurate at any variance and as rho tends to 1.
"""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy import special

from .._checks import Array
from .._jit import jit
from .._transfer import Sigmoid

_ORDERS = np.arange(24)
_ARCSINE_SERIES = special.binom(2 * _ORDERS, _ORDERS) / 4.0**_ORDERS / (2 * _ORDERS + 1)
# arccos(x) / sqrt(1 - x) is smooth from 0 to 1. This polynomial gives it to 1e-12, and
# unlike the library's arcsine it can be evaluated for several x at once.
_ARCCOSINE = tuple(
    Chebyshev.interpolate(lambda x: np.arccos(x) / np.sqrt(1 - x), 13, (0, 1))
    .convert(kind=Polynomial)
    .coef[::-1]
)
_SERIES_ERROR = 1e-11
_AT_ONCE = 64
_FAST = {"error_model": "numpy", "fastmath": {"contract"}}


@dataclass(frozen=True)
class Mixture:
    """A sum of error functions, and the largest relative `error` of its fit."""

    weights: Array
    gains: Array
    error: float

    def mean_slope(self, variance: float) -> float:
        """Return <phi'(eta)>."""
        slopes = self.gains / np.sqrt(1 + 2 * self.gains**2 * variance)
        return float(2 / np.sqrt(np.pi) * self.weights @ slopes)

    def pair_average(self, first: Array, second: Array, covariance: Array) -> Array:
        """Return <phi(eta_i) phi(eta_j)> for a stack of matrices `covariance[b, i, j]`.

        The variances are `first[b, i]` and `second[b, j]`. All b may share one `first`.
        """
        stack = covariance.reshape(-1, *covariance.shape[-2:])
        sides = first.ravel(), second.ravel()
        return _average(self.weights, self.gains, *sides, stack).reshape(
            covariance.shape
        )


@jit(**_FAST)
def _expand(weights: Array, gains: Array, variance: Array) -> tuple[Array, Array]:
    """Return r[k, point], and the weighted sums over k of r, r^3, r^5, ..."""
    points = len(variance)
    r, power = np.empty((len(gains), points)), np.empty(points)
    moments = np.zeros((len(_ORDERS), points))
    largest = variance.max()
    for k in range(len(gains)):
        for p in range(points):
            load = 2 * gains[k] ** 2 * max(variance[p], 0.0)
            r[k, p] = np.sqrt(load / (1 + load))
            power[p] = weights[k] * r[k, p]
        for order in range(len(_ORDERS)):
            for p in range(points):
                moments[order, p] += power[p]
                power[p] *= r[k, p] ** 2
            if (2 * gains[k] ** 2 * largest) ** (order + 1) < 1e-17:
                break
    return r, moments


@jit(**_FAST)
def _average(
    weights: Array, gains: Array, first: Array, second: Array, covariance: Array
) -> Array:
    """Sum the arcsines' Taylor series, which separates, wherever that converges."""
    blocks, rows, columns = covariance.shape
    r1, moments1 = _expand(weights, gains, first)
    r2, moments2 = _expand(weights, gains, second)
    scale1, scale2 = np.sqrt(np.abs(first)), np.sqrt(np.abs(second))
    average, waiting = np.empty(covariance.size), 0
    places = np.empty(_AT_ONCE, np.intp)
    left, right = np.empty((len(r1), _AT_ONCE)), np.empty((len(r1), _AT_ONCE))
    for b in range(blocks):
        for row in range(rows):
            i = (b * rows + row) % len(first)
            for column in range(columns):
                j, place = b * columns + column, (b * rows + row) * columns + column
                rho = covariance[b, row, column] / max(scale1[i] * scale2[j], 1e-300)
                rho = min(max(rho, -1.0), 1.0)
                ratio = (rho * r1[-1, i] * r2[-1, j]) ** 2  # bounds that of two terms
                total, power, summed = 0.0, 1.0, False
                for k in range(len(_ORDERS)):
                    term = power * _ARCSINE_SERIES[k] * moments1[k, i] * moments2[k, j]
                    total, power = total + term, power * rho**2
                    if term * ratio <= _SERIES_ERROR * (1 - ratio) * total:
                        summed = True
                        break
                average[place] = 2 / np.pi * rho * total
                if not summed:
                    for k in range(len(r1)):
                        left[k, waiting] = abs(rho) * r1[k, i]
                        right[k, waiting] = r2[k, j]
                    places[waiting], waiting = place, waiting + 1
                if waiting == _AT_ONCE or (waiting > 0 and place == len(average) - 1):
                    _sum_arcsines(weights, left, right, places[:waiting], average)
                    waiting = 0
    return average


@jit(**_FAST)
def _sum_arcsines(
    weights: Array, left: Array, right: Array, places: Array, average: Array
) -> None:
    """Replace `average` at these places by the whole double sum. It keeps its sign."""
    total = np.zeros(len(places))
    for k in range(len(weights)):
        for m in range(len(weights)):
            weight = weights[k] * weights[m]
            for p in range(len(total)):
                x, factor = left[k, p] * right[m, p], 0.0
                for coefficient in _ARCCOSINE:
                    factor = factor * x + coefficient
                total[p] += weight * (1 - 2 / np.pi * np.sqrt(1 - x) * factor)
    for p in range(len(total)):
        average[places[p]] = np.copysign(total[p], average[places[p]])


@functools.cache
def fit_mixture(transfer: Sigmoid) -> Mixture:
    """Fit nonnegative weights on a ladder of gains; most of them come out zero."""
    from scipy.optimize import nnls

    h = np.geomspace(1e-4, 1e4, 500)
    gains = np.sqrt(np.pi) / 2 * np.exp(np.arange(-44, 10) / 4)
    design = special.erf(np.outer(h, gains)) / transfer.function(h)[:, None]
    weights = nnls(design, np.ones_like(h), maxiter=10_000)[0]
    used = weights * design.max(axis=0) > 1e-9
    # An error in the slope at 0 would grow with time, so make that slope exact.
    weights = weights[used] / (2 / np.sqrt(np.pi) * weights[used] @ gains[used])
    error = float(np.abs(design[:, used] @ weights - 1).max())
    return Mixture(weights, gains[used], error)
