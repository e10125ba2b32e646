"""The one loop behind every time average: warm up, choose the step, run on."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..._checks import Array
from ..._results import ConvergenceWarning, Estimate
from ..._statistics import transient_length
from ..progress import Progress
from ..steppers import Means, Stepper
from . import rules
from .batches import Batches
from .divergence import blame, refuse_runaway
from .goal import Goal, Observable
from .rules import FEWEST_BATCHES, LARGEST_EXCESS, MOST_BATCHES
from .trial import excess_bias, ringing

FIRST_BATCH_WORK = 100_000
"""Small networks start with longer batches, which cost them no more than the call."""
WINDOW = 0.25
"""A trial compares averages over this many time constants, if the warm-up was quick."""


@dataclass(frozen=True)
class Outcome:
    """The batches that count, and how far to trust them."""

    means: Means
    value: Estimate[float]
    duration: float
    warmup: float
    settled: bool
    converged: bool


@dataclass(frozen=True)
class _WarmUp:
    """What a warm-up has learnt from its later part."""

    value: Estimate[float]
    fit: Any  # the observable's
    evident_bias: float
    rings: bool
    settled: bool
    batch_time: float  # a time scale of the transient
    least_duration: float  # what a long look found the average to need


def average(
    stepper: Stepper,
    observable: Observable,
    goal: Goal,
    progress: Progress,
    *,
    dt: float | None,
    longest_step: float,
    warn: bool,
) -> Outcome:
    """Average `observable` on the attractor that the stepper reaches.

    Without `dt`, trials choose the step, from `longest_step` time constants down.
    """
    stepper.report = progress
    run = _Run(stepper, observable, goal, progress)
    warm: _WarmUp | None
    if dt is None:
        warm, resolved = run.choose_step(longest_step)
    else:
        stepper.set_step(dt)
        warm = run.warm_up(look=True)
        if warm is None:
            raise blame(stepper)
        resolved = not warm.rings

    if dt is None and not resolved:  # a long run would only sharpen a wrong number
        batches, start = run.run_for(FEWEST_BATCHES**2 * stepper.dt, exactly=False), 0
    elif goal.duration:
        batches, start = run.run_for(goal.duration, exactly=dt is None), 0
    else:
        batches, start = run.run_to_tolerance(warm)
        if dt is None and run.changed_attractor(batches.means, start):
            warm, resolved = run.choose_step(longest_step)
            batches, start = run.run_to_tolerance(warm)

    means = batches.means[start:]
    series = observable.series(means)
    value = observable.estimate(means, series)
    uncertainty = max(goal.tolerance(value.mean), value.stderr)
    evident = observable.evident_bias(means, stepper.dt)
    resolved = resolved and evident <= 4 * uncertainty
    settled = warm.settled and resolved and run.mixed(means, series)
    duration = len(means) * batches.batch_steps * stepper.dt
    converged = settled and value.stderr <= goal.tolerance(value.mean)
    outcome = Outcome(
        means, value, duration, stepper.time - duration, settled, converged
    )
    if warn and not (settled if goal.duration else converged):
        message = _complaint(outcome, observable.name, resolved, stepper.dt, dt is None)
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return outcome


@dataclass(frozen=True)
class _Run:
    """The stages of `average`."""

    stepper: Stepper
    observable: Observable
    goal: Goal
    progress: Progress

    @property
    def limit(self) -> float:
        return self.goal.max_steps(self.stepper)

    @property
    def shortest_batch(self) -> float:
        return self.observable.shortest_batch * self.stepper.model.tau.max()

    def choose_step(self, longest: float) -> tuple[_WarmUp, bool]:
        """Warm up, and leave a step whose bias is allowed. Say if there was one.

        A step that fails by far may have led to a false attractor, so the next trial
        starts again from x0.
        """
        stepper, model = self.stepper, self.stepper.model
        # A loose tolerance would allow steps too long for the square law.
        goal = replace(self.goal, rtol=min(self.goal.rtol, 0.01))
        shortest = rules.SHORTEST_STEP * model.tau.min()
        if goal.max_duration is None:
            shortest = max(shortest, FEWEST_BATCHES * self.shortest_batch / self.limit)
        stepper.set_step(longest * model.tau.min())
        while True:
            warm, excess = self._try_step(goal)
            if warm is not None and excess <= LARGEST_EXCESS:
                stepper.set_step(rules.shortened(stepper.dt, excess))
                return warm, True
            if warm is None:
                refuse_runaway(stepper)
            if rules.hopeless(stepper.dt, excess, shortest):
                if warm is None:
                    raise blame(stepper)
                return warm, False
            stepper.set_step(rules.shortened(stepper.dt, excess))
            stepper.restart(stepper.x0)

    def _try_step(self, goal: Goal) -> tuple[_WarmUp | None, float]:
        """Warm up, and find the step's bias over that allowed, cheap checks first."""
        stepper = self.stepper
        warm = self.warm_up(look=False)
        excess = self._evident_excess(warm, goal)
        if warm is not None and excess <= LARGEST_EXCESS and self._look_steps():
            later = self.warm_up(look=True)
            warm = later and replace(later, batch_time=warm.batch_time)
            excess = self._evident_excess(warm, goal)
        if warm is None or excess > LARGEST_EXCESS:
            return warm, excess
        values = partial(self.observable.values, fit=warm.fit)
        window = WINDOW / self.observable.shortest_batch * warm.batch_time / stepper.dt
        return warm, max(
            excess, excess_bias(stepper, values, max(2, int(window)), goal)
        )

    def _evident_excess(self, warm: _WarmUp | None, goal: Goal) -> float:
        """Return the bias that shows without a trial, over the bias allowed."""
        if warm is None or warm.rings:
            return math.inf
        bias, value = warm.evident_bias, warm.value
        if bias > goal.tolerance(abs(value.mean) + 2 * value.stderr):
            # That rules the step out, even if errors would cancel in a trial.
            return max(bias / goal.bias(value), 2 * LARGEST_EXCESS)
        return min(bias / goal.bias(value), LARGEST_EXCESS)

    def _look_steps(self) -> float:
        if self.goal.duration or not self.observable.may_linger():
            return 0
        stepper = self.stepper
        return rules.look_steps(stepper.work, stepper.dt / stepper.model.tau.max())

    def warm_up(self, look: bool) -> _WarmUp | None:
        """Run until the transient lies well in the past, and with `look`, far beyond.

        Return None if the run overflows.
        """
        stepper, observable, goal = self.stepper, self.observable, self.goal
        dt = stepper.dt
        size = max(
            math.ceil(self.shortest_batch / dt), FIRST_BATCH_WORK // stepper.work
        )
        size = min(size, int(self.limit // FEWEST_BATCHES))
        ahead = min(self._look_steps(), self.limit) if look else 0
        batches = Batches(stepper, max(size, ahead // FEWEST_BATCHES))
        steps = max(
            FEWEST_BATCHES * batches.batch_steps, (goal.duration or 0) / dt / 10
        )
        while True:
            batches.grow(min(steps, self.limit))
            if batches.diverged:
                return None
            means = batches.means
            transient = self.transient(means)
            settled = transient <= rules.LATEST_TRANSIENT * len(means)
            settled = settled and not rules.taking_off(_moment(means))
            if settled or batches.steps >= self.limit:
                break
            steps = 1.4 * batches.steps
        later = means[max(len(means) // 2, min(transient, len(means) - 12)) :]
        value = observable.estimate(later, observable.series(later))
        evident = observable.evident_bias(later, dt)
        found = observable.fit(later), evident, ringing(stepper), settled
        if not ahead:
            return _WarmUp(value, *found, batches.batch_steps * dt, 0.0)
        # Rare switches between states show in the look's error bar, and a short average
        # would miss them.
        shortfall = min(value.stderr / (goal.tolerance(value.mean) + 1e-300), 1) ** 2
        needed = shortfall * len(later) * batches.batch_steps * dt
        return _WarmUp(value, *found, size * dt, needed)

    def run_for(self, duration: float, exactly: bool) -> Batches:
        """Cover `duration` in equal batches, shortening the step to do so `exactly`."""
        stepper = self.stepper
        if exactly:
            batch_steps = math.ceil(duration / stepper.dt / FEWEST_BATCHES)
            stepper.set_step(duration / (FEWEST_BATCHES * batch_steps))
        steps = max(round(duration / stepper.dt), FEWEST_BATCHES)
        counts = range(MOST_BATCHES, FEWEST_BATCHES - 1, -1)
        count = min(counts, key=lambda count: steps % count)
        batches = Batches(stepper, steps // count)
        self._grow(batches, count * batches.batch_steps)
        return batches

    def run_to_tolerance(self, warm: _WarmUp) -> tuple[Batches, int]:
        """Lengthen the run until it will do. Also give the first batch to keep."""
        batch_time = max(2 * warm.batch_time, warm.least_duration / FEWEST_BATCHES)
        size = math.ceil(batch_time / self.stepper.dt)
        batches = Batches(self.stepper, min(size, self.limit // FEWEST_BATCHES))
        steps = float(FEWEST_BATCHES * batches.batch_steps)
        while True:
            self._grow(batches, min(steps, self.limit))
            transient = self.transient(batches.means)
            start = min(transient, batches.count // 2)
            means = batches.means[start:]
            series = self.observable.series(means)
            value = self.observable.estimate(means, series)
            settled = transient == start and self.mixed(means, series)
            tolerance = self.goal.tolerance(value.mean)
            factor = rules.lengthening(value.stderr, tolerance, settled)
            if factor == 1 or batches.steps >= self.limit:
                return batches, start
            steps = factor * batches.steps

    def _grow(self, batches: Batches, steps: float) -> None:
        self.progress.expect((steps - batches.steps) * self.stepper.dt)
        batches.grow(steps)
        if batches.diverged:
            raise blame(self.stepper)

    def changed_attractor(self, means: Means, start: int) -> bool:
        """Say whether the batches before `start` were far from the rest."""
        if start == 0:
            return False
        values = self.observable.values(means, self.observable.fit(means[start:]))
        before, after = values[:start].mean(), values[start:].mean()
        return rules.moved(before, after, self.goal.tolerance(after))

    def transient(self, means: Means) -> int:
        """Count the batches the observable or the second moment took to settle."""
        fit = self.observable.fit(means[len(means) // 2 :])
        values = self.observable.values(means, fit)
        return max(
            transient_length(values, self._negligible / 4),
            transient_length(_moment(means), self._negligible_moment),
        )

    def mixed(self, means: Means, series: Array) -> bool:
        """Say whether the batches span enough correlation times."""
        slow = _moment(means), rules.SAMPLES_FOR_MOMENT, self._negligible_moment
        own = series, rules.SAMPLES_FOR_VALUE, self._negligible
        return rules.mixed(*own) and rules.mixed(*slow)

    @property
    def _negligible(self) -> float:
        """A drift in the observable that is no larger than the step's own bias."""
        return rules.BIAS_SHARE * self.goal.atol

    @property
    def _negligible_moment(self) -> float:
        """Without noise, nothing else ends a decay towards a fixed point."""
        return 0.0 if self.stepper.model.sigma.all() else 1e-10


def _moment(means: Means) -> Array:
    return np.mean(means.square, axis=1)


def _complaint(
    outcome: Outcome, name: str, resolved: bool, dt: float, chosen: bool
) -> str:
    if not resolved and chosen:
        return (
            f"the {name} {outcome.value} is biased: this W needs a far shorter step "
            f"than {dt:g}. Scale W down, or loosen the tolerance"
        )
    if not resolved:
        return f"dt = {dt:g} is too long for this W: the {name} is biased"
    reason = "is not yet within the tolerance"
    if not outcome.settled:
        reason = "is not to be trusted, as the network drifts or changes too slowly"
    return (
        f"after a duration of {outcome.duration:g}, the {name} {outcome.value} "
        f"{reason}; allow a longer run"
    )
