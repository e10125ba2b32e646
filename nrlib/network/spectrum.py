"""From the growth rates of tangent vectors to an entropy and a dimension."""

import math

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .._results import Estimate
from .model import Model
from .model.weights import downstream
from .observables.growth import EXPONENT, EXPONENTS, SUMS
from .run.diagnostics import error_of_mean
from .run.verdict import Verdict
from .step import Means

UNKNOWN = Estimate(math.nan, math.nan)
STILL = 1e-4
"""A state that moves by under this share of itself in a time constant is at rest."""


def summarise(
    verdict: Verdict, model: Model
) -> tuple[Estimate[Array], Estimate[float], Estimate[float]]:
    """Return the exponents from the largest down, the entropy and the dimension."""
    each, sums = (EXPONENTS, SUMS) if SUMS in verdict.series else (EXPONENT, EXPONENT)
    found, growth = verdict.estimate(each), np.atleast_3d(verdict.series[each])
    order = np.argsort(-np.atleast_1d(found.mean), kind="stable")
    exponents = Estimate(np.take(found.mean, order), np.take(found.stderr, order))
    # Along a cycle the batches' scatter cancels, so a true zero is well within its bar.
    zero = (
        np.abs(exponents.mean)
        <= np.take(verdict.bias[each], order) + exponents.stderr / 2
    )
    zero &= zero[0] and _flows(verdict.means, model)
    bias = np.atleast_1d(verdict.bias[sums])
    return exponents, *totals(growth[..., order], bias, zero, model.N)


def _flows(means: Means, model: Model) -> bool:
    """Say whether some neurons keep moving, though no noise reaches them."""
    quiet = ~downstream(model.W, model.sigma > 0)
    motion = (means.force_square[-1, 0] * model.tau**2)[quiet].sum()
    return bool(motion > STILL**2 * np.sum(means.x[-1, 0, quiet] ** 2))


def totals(
    growth: Array, bias: Array, zero: NDArray[np.bool_], N: int
) -> tuple[Estimate[float], Estimate[float]]:
    """Return the entropy and the dimension, from growth[batch, chain, vector] in order.

    Both are functions of the partial sums, which have this `bias`, with a kink or a
    jump at the onset of chaos. So their error is half of how far two errors in the sums
    can move them.

    A motion without noise has an exponent of exactly `zero`, along itself. Its error
    must not decide whether a limit cycle has the dimension 1 or 0.
    """
    entropy = dimension = UNKNOWN
    whole, last = growth.shape[2] == N, growth[..., -1]
    if whole or last.mean() + 2 * error_of_mean(last) < 0:
        entropy = _with_error(_sums(growth, bias).max(axis=1, initial=0))
    sums = _sums(growth * ~zero, bias * ~zero)
    if whole or sums[0, -1] < 0:
        dimension = _with_error(
            np.minimum([_crossing(row, last.mean()) for row in sums], N)
        )
    return entropy, dimension


def _sums(growth: Array, bias: Array) -> Array:
    """Return the partial sums, and those two errors below and above."""
    sums = np.cumsum(growth, axis=2)
    error = np.hypot(error_of_mean(sums), bias)
    return sums.mean(axis=(0, 1)) + np.outer([0, -2, 2], error)


def _with_error(versions: Array) -> Estimate[float]:
    return Estimate(float(versions[0]), float(np.abs(versions - versions[0]).max() / 2))


def _crossing(sums: Array, last: float) -> float:
    """Return where the partial sums last fall through zero, by Kaplan and Yorke.

    If they end above it, they go on falling at least as fast as the `last` exponent.
    """
    sums = np.append(0, sums)
    j = int(np.flatnonzero(sums >= 0)[-1])
    fall = sums[j] - sums[j + 1] if j + 1 < len(sums) else max(-last, 1e-150)
    return j + sums[j] / fall


def vectors_needed(exponents: Array) -> int:
    """Guess how many exponents add up to zero, by a straight line through these.

    The guess has a third to spare, since a spectrum tends to flatten.
    """
    k = len(exponents)
    fall = max((exponents[k // 4] - exponents[-1]) / (k - 1 - k // 4), 1e-12)
    zero = k - 1 + exponents[-1] / fall
    return math.ceil(np.clip(4 / 3 * 2 * zero, 1.5 * k, 16 * k))
