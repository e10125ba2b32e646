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
from scipy import special

from .._checks import Array
from .._transfer import Sigmoid

_ORDERS = np.arange(20)
_ARCSINE_SERIES = special.binom(2 * _ORDERS, _ORDERS) / 4.0**_ORDERS / (2 * _ORDERS + 1)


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
        """Return <phi(eta) phi(eta')>; the two variances broadcast to `covariance`."""
        scale = np.maximum(np.sqrt(first) * np.sqrt(second), np.finfo(float).tiny)
        rho = np.clip(covariance / scale, -1, 1)
        r1, r2 = self._saturation(first), self._saturation(second)
        average, remainder = self._series(r1, r2, rho)
        slow = remainder > 1e-10 * np.abs(average)
        if slow.any():
            shape = (*rho.shape, len(self.weights))
            r1, r2 = np.broadcast_to(r1, shape)[slow], np.broadcast_to(r2, shape)[slow]
            angles = np.arcsin((rho[slow, None] * r1)[:, :, None] * r2[:, None, :])
            average[slow] = angles @ self.weights @ self.weights
        return 2 / np.pi * average

    def _saturation(self, variance: Array) -> Array:
        """Return r for each error function, along a new last axis."""
        load = 2 * self.gains**2 * np.maximum(variance, 0)[..., None]
        return np.sqrt(load / (1 + load))

    def _series(self, r1: Array, r2: Array, rho: Array) -> tuple[Array, Array]:
        """Sum the arcsines' Taylor series, which separates and so is far cheaper.

        Returns the sum and a bound on the terms left out.
        """
        ratio = (rho * r1[..., -1] * r2[..., -1]) ** 2
        first, second = self._odd_moments(r1), self._odd_moments(r2)
        total, rho_squared = np.zeros_like(rho), rho**2
        for k in _ORDERS[::-1]:
            total *= rho_squared
            total += _ARCSINE_SERIES[k] * first[k] * second[k]
        last = _ARCSINE_SERIES[-1] * first[-1] * second[-1] * rho_squared ** _ORDERS[-1]
        return rho * total, np.abs(rho) * last * ratio / np.maximum(1 - ratio, 1e-16)

    def _odd_moments(self, r: Array) -> list[Array]:
        """Return the weighted sums of r, r^3, r^5, ... over the error functions."""
        power = r.reshape(-1, r.shape[-1])
        moments, square = [], power**2
        for _ in _ORDERS:
            moments.append((power @ self.weights).reshape(r.shape[:-1]))
            power = power * square
        return moments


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
