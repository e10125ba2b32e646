"""The estimator of entropy production.

In a stationary state <F> = 0 and <x F> = -sigma^2 / 2. So for any constants k and c,

    s_i = 2 <(F + k x - c) F> / sigma^2 + <dF/dx> + k.

It has little noise if k is the neuron's mean rate of decay, -<dF/dx>, and c is the mean
of F + k x. Without self-coupling the first factor is then (u - <u>) / tau.

In slow motion (k x - c) F is mostly the derivative of k x^2 / 2 - c x. That swing
averages to zero but makes batches scatter, so as much of it is taken off as helps.

Where `control` has a term that cancels more of the noise, the total uses that instead.
"""

from typing import NamedTuple

import numpy as np

from .._checks import Array
from .control import Control, fit_control, fitting_work
from .run import Observable
from .steppers import Means

EACH, TOTAL = "bi,i->bi", "bi,i->b"
"""Weigh the neurons in each batch, and keep them apart or add them up."""


class Constants(NamedTuple):
    """k and c for each neuron."""

    k: Array
    c: Array


class Production(Observable[Constants]):
    """The mean of s_i over the neurons."""

    name = "entropy production"
    errors_may_cancel = True

    def fit(self, means: Means) -> Constants:
        k = -self.model.divergence(means.slope.mean(axis=0))
        return Constants(k, means.force.mean(axis=0) + k * means.x.mean(axis=0))

    def control(self, means: Means, x: Array, budget: float) -> Control | None:
        affordable = fitting_work(self.model.N) <= budget
        return fit_control(self.model, means, x) if affordable else None

    def values(self, means: Means, fit: Constants) -> Array:
        if means.probe.size:
            return self.series(means)
        return self._rate(means, fit, TOTAL) / self.model.N

    def series(self, means: Means) -> Array:
        model = self.model
        if not means.probe.size:
            return self._without_swing(means, TOTAL) / model.N
        work = np.einsum(TOTAL, means.force_square, 2 / model.sigma**2)
        total = work + model.divergence(means.slope).sum(axis=1) - means.probe[:, 0]
        return total / model.N

    def shares(self, means: Means) -> Array:
        """Return each neuron's s in each batch. Their mean is the `series`.

        What a control changes in the total has mean zero, so any division of it among
        the neurons is fair. It goes to those with the most noise.
        """
        shares = self._without_swing(means, EACH)
        if means.probe.size:
            change = self.model.N * self.series(means) - shares.sum(axis=1)
            noise = shares.var(axis=0) + 1e-300
            shares += change[:, None] * (noise / noise.sum())
        return shares

    def evident_bias(self, means: Means, dt: float) -> float:
        """Return the error in s that a smoothly varying u implies.

        The mean product of successive changes in such a u is dt^2 <(du/dt)^2>, and
        drawing a straight line through it errs by at least about 1/24 of that.
        """
        weight = 2 / (self.model.sigma * self.model.tau) ** 2
        return max(0.0, float(np.mean(weight * means.bend.mean(axis=0))) / 24)

    def _rate(self, means: Means, fit: Constants, how: str) -> Array:
        model, weight = self.model, 2 / self.model.sigma**2
        rate = np.einsum(how, means.x_force, weight * fit.k)
        rate -= np.einsum(how, means.force, weight * fit.c)
        rate += np.einsum(how, means.force_square, weight)
        if model.self_coupling.any():
            unexplained = model.divergence(means.slope) + fit.k
            rate += np.einsum(how, unexplained, np.ones(model.N))
        return rate

    def _swing(self, means: Means, fit: Constants, how: str) -> Array:
        weight = 2 / self.model.sigma**2
        swing = np.einsum(how, means.square_rise, weight * fit.k)
        swing -= np.einsum(how, means.rise, weight * fit.c)
        return swing

    def _without_swing(self, means: Means, how: str) -> Array:
        halves = self.halves(means)
        rate = np.concatenate([self._rate(*half, how) for half in halves])
        swing = np.concatenate([self._swing(*half, how) for half in halves])
        totals = (
            values.reshape(len(means), -1).sum(axis=1) for values in (rate, swing)
        )
        swing *= _share_explained(*totals)
        rate -= swing
        return rate


def _share_explained(rate: Array, swing: Array) -> float:
    """Return the slope of `rate` against `swing` by least squares, from 0 to 1."""
    swing = swing - swing.mean()
    return float(np.clip(np.sum(rate * swing) / (np.sum(swing**2) + 1e-300), 0, 1))
