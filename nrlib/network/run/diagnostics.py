"""Do chains agree, and has each mixed? Pure functions of values[batch, chain, ...].

R-hat and the effective sample size are those for a mean in Vehtari, Gelman, Simpson,
Carpenter and Bürkner, arXiv:1903.08008. Each chain is split in half, so that a drift
shows as a disagreement too.
"""

import numpy as np
from scipy import special

from ..._checks import Array
from ..._statistics import standard_error

LARGEST_RHAT = 1.1
"""Chains agree if their R-hat is no larger."""
SAMPLES_A_CHAIN = 8
"""They have mixed if each is worth so many independent values."""
PIECES = 8
"""The fewest chains, or parts of chains, whose scatter gives an error bar."""


def _halves(values: Array) -> Array:
    half = len(values) // 2
    return np.concatenate([values[:half], values[-half:]], axis=1)


def _variances(halves: Array) -> tuple[Array, Array]:
    """Return the variance within a half, and that of all halves together."""
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    return within, within * (1 - 1 / len(halves)) + between


def rhat(values: Array, negligible: float = 0.0) -> Array:
    """Return split R-hat: how much wider all chains spread than half of one does.

    A `negligible` scatter is added to both, or a smooth decay would never end.
    """
    within, overall = _variances(_halves(values))
    floor = negligible**2 + 1e-300
    return np.sqrt((overall + floor) / (within + floor))


def effective_size(values: Array) -> Array:
    """Return how many independent values these are worth, but no more than they are.

    The autocorrelation is summed for as long as pairs of lags are positive and fall.
    """
    halves = _halves(values)
    n, (within, overall) = len(halves), _variances(halves)
    power = np.abs(np.fft.rfft(halves - halves.mean(axis=0), 2 * n, axis=0)) ** 2
    covariance = np.fft.irfft(power.mean(axis=1), axis=0)[: n - n % 2] / n
    correlation = (overall - within + covariance) / (overall + 1e-300)
    correlation[0] = 1
    pairs = np.minimum.accumulate(np.maximum(correlation[::2] + correlation[1::2], 0))
    return n * halves.shape[1] / np.maximum(2 * pairs.sum(axis=0) - 1, 1)


def error_of_mean(values: Array) -> Array:
    """Return the standard error of the mean over all batches and chains.

    Chains with little noise may move together, and then count as one series. If they
    have not mixed, the error also covers their drift.
    """
    halves, chains = _halves(values), values.shape[1]
    pooled = np.sqrt(_variances(halves)[1] / effective_size(values))
    as_one = standard_error(values.mean(axis=1))
    error = np.where(as_one > 1.3 * pooled, as_one, pooled)
    drift = np.abs((halves[:, :chains] - halves[:, chains:]).mean(axis=(0, 1)))
    return np.maximum(error, drift / 2 * (rhat(values) > LARGEST_RHAT))


def error_from_scatter(values: Array) -> Array:
    """Return that error from the scatter between chains, which needs no mixing.

    Too few chains are cut into parts. Student's t makes two errors cover 95%.
    """
    parts = np.array_split(values, -(-PIECES // values.shape[1]))
    pieces = np.concatenate([part.mean(axis=0) for part in parts])
    widening = special.stdtrit(len(pieces) - 1, special.ndtr(2)) / 2
    return widening * pieces.std(axis=0, ddof=1) / np.sqrt(len(pieces))


def transient_length(values: Array, negligible: float = 0.0) -> int:
    """Return how many batches at the start are not yet stationary.

    This is the marginal standard error rule, MSER, on the chains' average: cut where
    the rest has the smallest squared error, looking three quarters of the way.

    It has three changes. A cut must halve that error, since trimming mere noise would
    shrink the error bar. The first batch must stand out, or the cut would hide a rare
    event. And a quarter is added to it, for the tail that noise hides.
    """
    series = values.mean(axis=1)
    backwards, kept = series[::-1] - series[-1], np.arange(1, len(series) + 1)
    variance = np.cumsum(backwards**2) / kept - (np.cumsum(backwards) / kept) ** 2
    score = ((variance + negligible**2) / kept)[::-1][: 3 * len(series) // 4]
    best = int(score.argmin())
    stands_out = abs(series[0] - series[best:].mean()) > 3 * series[best:].std()
    return best + best // 4 + 1 if stands_out and score[0] > 2 * score[best] else 0


def growth_factor(series: Array) -> float:
    """Return how far a positive series has grown from its second quarter to its last.

    Growth looks quiet at its start, so the search for a transient misses it.
    """
    quarters = np.array_split(series, 4)
    return float(quarters[3].mean()) / (float(quarters[1].mean()) + 1e-300)
