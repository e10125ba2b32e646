"""Error bars for a correlated time series."""

import numpy as np

from ._checks import Array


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
