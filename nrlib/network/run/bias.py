"""Bound the bias that a step leaves in one observable, and find a step that will do.

An *excess* is a step's bias over the bias that is allowed.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..observables import Observable, Series
from ..step import Stepper
from .burn_in import BurnIn
from .memory import BRIEF, memory
from .plan import FLOOR_SHARE, Plan, steps_for
from .trial import LARGEST_EXCESS, Trial, shortened

SHORTEST_TRIAL, TRIAL_SHARE, FREE_SECONDS = 3, 0.1, 0.08
"""A trial lasts at least so many time constants, and may take this share of the
average's steps. Few neurons make it noisy, so it may always take the last number of
seconds, over sqrt(N)."""
CHECKS = 2
"""The most trials that follow the first, each at under half the step of the last."""
SHORT_TWIN = 2
"""The time constants that a twin lasts, where a longer life would only add noise."""


@dataclass(frozen=True)
class Trials:
    """Tries steps for `one` observable on copies of the chains, at a bounded cost."""

    stepper: Stepper
    plan: Plan
    one: Observable
    burnt: BurnIn

    @cached_property
    def memory(self) -> float:
        """The time for which errors add up. If infinite, short-lived twins serve."""
        if not self.one.builds_up:
            return math.inf
        stepper, life = self.stepper, self._life(self.stepper.dt, self._transient)
        return memory(stepper, self._chains(stepper.dt, life), life * stepper.dt)

    def run(self, dt: float) -> Trial:
        """Try this step, until the trial has had its share of the work.

        It ends sooner once the bias is known to a third of itself, or of what the
        square law allows at that step. The bias of a user's step stays in the error
        bar, so it has to be known three times better.
        """
        one, copy, lasting = self.one, self.stepper.twin(), self.memory < math.inf
        affordable = self._seconds(dt) / copy.cost(min(copy.chains, 4)) * dt
        life = self._life(dt, min(1.5 * self.memory, max(self._transient, affordable)))

        def known(trial: Trial) -> bool:
            value, bias = trial.value(one.name), trial.bias(one.name)
            allowed = (dt / self.stepper.dt) ** 2 * one.allowed_bias(value)
            sharp = one.rtol == 0 or value.stderr <= abs(value.mean) / 4 + one.atol
            size = np.maximum(allowed, np.abs(bias.mean) / (3 if self.plan.dt else 1))
            return bool(sharp and np.all(3 * bias.stderr <= size))

        if lasting:
            copy.keep(self._chains(dt, life))
        copy.set_step(dt)
        estimator = one.estimator(self.burnt.means[:, : copy.chains])
        trial = Trial(copy, estimator, one.probe, known, self._seconds(dt))
        if lasting:
            trial.with_one_twin(life)
        else:
            trial.with_new_twins(math.ceil(SHORT_TWIN * copy.model.tau.max() / dt))
        return trial

    def _life(self, dt: float, time: float) -> float:
        """Return the steps for a twin that is to last this long."""
        stepper, plan = self.stepper, self.plan
        shortest = SHORTEST_TRIAL * stepper.model.tau.max() / stepper.dt
        steps = max(time / dt, shortest, FLOOR_SHARE * plan.floor(stepper))
        return min(steps, plan.limit(stepper))

    def _chains(self, dt: float, steps: float) -> int:
        """Return how many chains a trial can afford for so many steps."""
        chains = self.stepper.chains
        while chains > 1 and steps * self.stepper.cost(chains) > self._seconds(dt):
            chains //= 2
        return chains

    def _seconds(self, dt: float) -> float:
        average = self._planned * self.stepper.cost() * dt / self.stepper.dt
        return max(TRIAL_SHARE * average, FREE_SECONDS / self.stepper.model.N**0.5)

    @property
    def _transient(self) -> float:
        """A twin outlasts it at any cost, up to a quarter of the average's duration."""
        duration = self._planned * self.stepper.dt * self.stepper.chains
        return min(self.burnt.transient_time, duration / 4)

    @cached_property
    def _planned(self) -> float:
        """Each chain's likely steps in the average. One out of reach stops early."""
        stepper, plan, one = self.stepper, self.plan, self.one
        if plan.duration:
            return steps_for(stepper, plan.duration)
        floor, limit = plan.floor(stepper), plan.limit(stepper)
        if self.burnt.steps_needed(one, hope=2) > limit:
            return floor
        return float(np.clip(self.burnt.steps_needed(one), floor, limit))


class Bias(NamedTuple):
    """What the trials of a step have found."""

    excess: float
    step: float  # the one to go on with
    curvature: Series  # a bound on each bias there, over the square of the step


def measure_bias(stepper: Stepper, plan: Plan, one: Observable, burnt: BurnIn) -> Bias:
    """Try the chains' step, and scale it by the square law.

    A slow mode can hide its bias from one trial, so then a shorter step is tried too.
    So is any step that has fallen by over half.
    """
    trials = Trials(stepper, plan, one, burnt)
    trial = trials.run(stepper.dt)
    allowed, bounds = one.allowed_bias(trial.value(one.name)), trial.bounds()
    bias, each = trial.bias(one.name), bounds[one.name] / allowed
    certain = np.abs(bias.mean) > 3 * bias.stderr  # mere noise cannot fail a step
    excess = float(np.max(np.where(certain, each, np.minimum(each, LARGEST_EXCESS))))
    step = plan.dt or shortened(stepper.dt, excess)
    bounds = {name: bound / stepper.dt**2 for name, bound in bounds.items()}

    failed = excess > LARGEST_EXCESS and not plan.dt
    slow = BRIEF * stepper.model.tau.min() < trials.memory < math.inf
    for check in range(CHECKS if one.builds_up and not failed else 0):
        if step >= trial.dt / 2 and (check or not slow):
            break
        last, trial = trial, trials.run(min(step, trial.dt / 2))
        hidden = {name: _uncancelled(last, trial, name, plan.dt) for name in bounds}
        bounds = {name: np.maximum(bounds[name], hidden[name]) for name in bounds}
        missed = min(hidden[one.name] * step**2 / allowed, LARGEST_EXCESS)
        step = plan.dt or shortened(step, missed)
    return Bias(excess, step, bounds)


def _uncancelled(first: Trial, second: Trial, name: str, dt: float | None) -> Any:
    """Bound the curvature at `dt`, or else at any short step, unless it may be noise.

    In a barely damped rotation the term in dt^3 can cancel that in dt^2, and so hide it
    from one trial. If two curvatures clearly differ, a line through them shows it. A
    trial takes 7/6 of the term in dt^3, so a step's own curvature lies at 6/7 of it.
    """
    long, short = first.curvature(name), second.curvature(name)
    change, margin = short.mean - long.mean, 1.5 * short.stderr
    differs = np.abs(change) > 2 * np.hypot(long.stderr, short.stderr)
    reach = (first.dt - 6 / 7 * (dt or 0)) / (first.dt - second.dt)
    seen = 0 if dt else (np.abs(short.mean) + margin) * (np.abs(short.mean) > margin)
    return np.maximum(seen, np.abs(long.mean + reach * change) * differs)
