"""Judge a run: where its transient ends, its error bars, and what it still lacks."""

import copy
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._checks import Array
from ..._results import Estimate
from ..observables import Observable, Series
from ..step import Means, Stepper
from . import diagnostics
from .batches import Batches
from .diagnostics import LARGEST_RHAT, SAMPLES_A_CHAIN, growth_factor, transient_length
from .plan import Plan

LATEST_TRANSIENT = 0.6
"""A transient that takes up more of a run than this may not have ended."""
APART = 1.5
"""Chains with an R-hat above this are in different states, and not merely slow."""
AT_REST = 1e-4
"""Without noise a decay never ends, so one to this share of the start has to do."""
TAKING_OFF, PARTING = 1.5, 4
"""The second moment, or the spread between the chains, still grows if it has done so
by this factor. A spread that grows in proportion to time, as in phase, stays below."""


@dataclass(frozen=True)
class Verdict:
    """What the batches after the transient say. Each dictionary is by series."""

    means: Means
    series: Series
    duration: float  # over all chains
    drifting: bool
    rhat: dict[str, float]  # of the scalars
    mixing: dict[str, float]  # the factor by which each needs a longer run to mix
    sampling: dict[str, Any]  # the error that a longer run would lower
    bias: dict[str, Any]  # the error that it would not

    @property
    def settled(self) -> bool:
        """Whether the chains are stationary, agree and have mixed."""
        return not self.drifting and bool(max(self.mixing.values()) <= 1)

    @property
    def together(self) -> bool:
        """Whether they are at least on one attractor, however slowly they mix."""
        return not self.drifting and max(self.rhat.values()) <= APART

    def estimate(self, name: str) -> Estimate[Any]:
        """Return the mean of a series, with both kinds of error."""
        mean = self.series[name].mean(axis=(0, 1))
        error = np.hypot(self.sampling[name], self.bias[name])
        return (
            Estimate(mean, error) if mean.ndim else Estimate(float(mean), float(error))
        )

    def without_neurons(self) -> "Verdict":
        """Return the conclusions and the scalars alone, which take little memory."""
        scalars = {name: self.series[name] for name in self.rhat}
        return replace(self, means=copy.deepcopy(self.means[:0]), series=scalars)

    def unit_errors(self) -> dict[str, Any]:
        """Return each sampling error for a unit of duration."""
        root = math.sqrt(self.duration)
        return {name: error * root for name, error in self.sampling.items()}

    def precision(self, observable: Observable) -> Any:
        """Return an observable's tolerance, or its sampling error if that is larger."""
        name = observable.name
        tolerance = observable.tolerance(self.estimate(name).mean)
        return np.maximum(tolerance, self.sampling[name])

    def within(self, observable: Observable) -> bool:
        """Say whether an observable's error is within its tolerance."""
        value = self.estimate(observable.name)
        return bool(np.all(value.stderr <= observable.tolerance(value.mean)))

    def shortfall(self, observable: Observable, hope: float = 0) -> float:
        """Return the factor by which the run must grow to meet a tolerance."""
        name = observable.name
        value = Estimate(self.estimate(name).mean, self.sampling[name])
        return observable.shortfall(value, self.bias[name], hope)


def transient(means: Means, stepper: Stepper, plan: Plan) -> int:
    """Count the batches of the transient. If it is still going on, that is all."""
    moment, spread = means.second_moment, means.x.var(axis=1).sum(axis=1)
    if (
        growth_factor(moment.mean(axis=1)) > TAKING_OFF
        or growth_factor(spread) > PARTING
    ):
        return len(means)
    rest = 0 if stepper.model.sigma.all() else AT_REST * np.mean(stepper.x0**2)
    cut = transient_length(moment, rest + stepper.rounding * moment[-1].mean())
    if cut > LATEST_TRANSIENT * len(means):
        return cut  # there is nothing yet to fit an estimator to
    series = plan.estimator(means[len(means) // 2 :])(means)
    small = _negligible(series, stepper, plan)
    return max(cut, *(transient_length(series[name], small[name]) for name in small))


def judge(
    batches: Batches, plan: Plan, step_bias: Series, *, cut: bool = True
) -> Verdict:
    """Judge every series of a run, after any transient if there is to be a `cut`."""
    stepper, means = batches.stepper, batches.means
    start = transient(means, stepper, plan) if cut else 0
    drifting = start > len(means) // 2
    means = means[min(start, len(means) // 2) :]
    duration = len(means) * batches.batch_steps * stepper.dt * stepper.chains
    series = plan.series(means)

    rhat, mixing = {}, {}
    for name, negligible in _negligible(series, stepper, plan).items():
        values = series[name]
        rhat[name] = float(diagnostics.rhat(values, negligible))
        lacking = SAMPLES_A_CHAIN * stepper.chains / diagnostics.effective_size(values)
        disagreement = (rhat[name] ** 2 - 1) / (LARGEST_RHAT**2 - 1)
        mixing[name] = max(disagreement, lacking if values.std() > negligible else 0)

    unseen: dict[str, Any] = {}
    evident: dict[str, float] = {}
    for observable in plan.observables:
        unseen |= observable.unseen(means, duration)
        evident |= observable.evident_bias(means, stepper.dt)
    sampling, bias = {}, {}
    for name, values in series.items():
        sampling[name] = np.hypot(_error(name, values, plan), unseen.get(name, 0))
        of_step = np.maximum(step_bias.get(name, 0), evident.get(name, 0))
        bias[name] = of_step + _rounding(name, values, stepper, plan)
    sampling = _no_sharper(sampling, plan.earlier, duration)
    return Verdict(means, series, duration, drifting, rhat, mixing, sampling, bias)


def _no_sharper(
    errors: dict[str, Any], earlier: Mapping[str, Any], duration: float
) -> dict[str, Any]:
    """Raise each error to what a longer run implies, which saw slower changes.

    A series that it lacked is raised by the same factor as its first one.
    """
    if not earlier:
        return errors
    least = {name: error / math.sqrt(duration) for name, error in earlier.items()}
    first = next(iter(least))
    factor = least[first] / errors[first] if errors[first] else 1
    return {k: np.maximum(v, least.get(k, factor * v)) for k, v in errors.items()}


def _error(name: str, values: Array, plan: Plan) -> Array:
    """Among many neurons some never mix, but no tolerance waits for them."""
    awaited = any(name == observable.name for observable in plan.observables)
    if values.ndim == 2 or awaited:
        return diagnostics.error_of_mean(values)
    return diagnostics.error_from_scatter(values)


def _rounding(name: str, values: Array, stepper: Stepper, plan: Plan) -> Any:
    unit = sum(one.unit for one in plan.observables if name in one.negligible)
    return stepper.rounding * (
        np.abs(values[len(values) // 2 :].mean(axis=(0, 1))) + unit
    )


def _negligible(series: Series, stepper: Stepper, plan: Plan) -> dict[str, float]:
    """Return a change too small to matter, for each series that is a scalar."""
    sizes = {k: v for one in plan.observables for k, v in one.negligible.items()}
    return {
        name: sizes[name] + _rounding(name, values, stepper, plan)
        for name, values in series.items()
        if values.ndim == 2
    }
