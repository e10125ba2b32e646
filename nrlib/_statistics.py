"""Error bars for correlated time series, and the end of a transient."""

import math

import numpy as np

from ._checks import Array
from ._results import Estimate


def independent_samples(series: Array) -> Array:
    """Return how many independent values the batch means along axis 0 are worth.

    That is K (1 - r) / (1 + r) for K batches whose neighbours correlate by r, as in an
    autoregressive process. r is corrected for its bias and never taken as negative.
    """
    K = len(series)
    deviation = series - series.mean(axis=0)
    spread = (deviation**2).sum(axis=0)
    r = (deviation[1:] * deviation[:-1]).sum(axis=0) / np.where(spread > 0, spread, 1)
    r = np.clip(r + (1 + 4 * r) / K, 0, (K - 1) / (K + 1))
    return K * (1 - r) / (1 + r)


def standard_error(series: Array) -> Array:
    """Return the standard error of the mean along axis 0."""
    return np.sqrt(series.var(axis=0, ddof=1) / independent_samples(series))


def estimate(series: Array) -> Estimate[float]:
    """Return the mean of a series of batch means, with its standard error."""
    return Estimate(float(series.mean()), float(standard_error(series)))


def widened(value: Estimate[float], error: float) -> Estimate[float]:
    """Add an independent error to the standard error."""
    return Estimate(value.mean, math.hypot(value.stderr, error))


def transient_length(series: Array, negligible: float = 0.0) -> int:
    """Return how many batches at the start of a series are not yet stationary.

    This is the marginal standard error rule, MSER: cut where the rest has the smallest
    squared standard error, looking no further than three quarters of the way.

    It has three changes. A cut must halve that error, since trimming mere noise would
    shrink the error bar. A quarter is added to it, for the tail that noise hides. And
    scatter below `negligible` counts as none, or a smooth decay would never end.
    """
    backwards = series[::-1] - series[-1]
    kept = np.arange(1, len(series) + 1)
    variance = np.cumsum(backwards**2) / kept - (np.cumsum(backwards) / kept) ** 2
    score = ((variance + negligible**2) / kept)[::-1][: 3 * len(series) // 4]
    best = int(score.argmin())
    return best + best // 4 + 1 if score[0] > 2 * score[best] else 0
