"""Bound the bias that a step leaves in one observable, and find a step that will do.

An *excess* is a step's bias over the bias that is allowed. A *curvature* is that bias
over the square of the step.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..observables import Observable, Series
from ..observables.modes import resonance_bias
from ..step import Stepper
from .burn_in import BurnIn
from .memory import BRIEF
from .plan import Plan
from .trial import LARGEST_EXCESS, Trial, shortened
from .trials import Trials

CHECKS = 2
"""The most trials that follow the first, each at half the last step or less."""


class Bias(NamedTuple):
    """What the trials of a step have found."""

    excess: float
    step: float  # the one to go on with
    curvature: Series  # a bound for each series, at that step


def measure_bias(stepper: Stepper, plan: Plan, one: Observable, burnt: BurnIn) -> Bias:
    """Try the chains' step, and scale it by the square law.

    A slow mode can hide its bias from one trial, so then a shorter step is tried too.
    So is any step that has fallen by over half.
    """
    trials, dt = Trials(stepper, plan, one, burnt), stepper.dt
    trial = trials.run(dt)
    bounds, bias = trial.bounds(), trial.bias(one.name)
    certain = np.abs(bias.mean) > 3 * bias.stderr
    if one.builds_up and not trial.has_lasted:  # then no twin has seen it build up
        share = resonance_bias(stepper.model, burnt.means, dt)
        built = {name: share * np.abs(trial.value(name).mean) for name in bounds}
        certain |= built[one.name] > bounds[one.name]
        bounds = {name: np.maximum(bounds[name], built[name]) for name in bounds}

    allowed = one.allowed_bias(trial.value(one.name))
    each = bounds[one.name] / allowed  # mere noise may shorten a step, but not fail it
    excess = float(np.max(np.where(certain, each, np.minimum(each, LARGEST_EXCESS))))
    step = plan.dt or shortened(dt, excess)
    curvature = {name: bound / dt**2 for name, bound in bounds.items()}
    if not one.builds_up or (excess > LARGEST_EXCESS and not plan.dt):
        return Bias(excess, step, curvature)

    may_hide = BRIEF * stepper.model.tau.min() < trials.memory < math.inf
    for _ in range(CHECKS):
        if step >= trial.dt / 2 and not may_hide:
            break
        last, trial, may_hide = trial, trials.run(min(step, trial.dt / 2)), False
        hidden = {name: _uncancelled(last, trial, name, plan.dt) for name in bounds}
        curvature = {name: np.maximum(curvature[name], hidden[name]) for name in bounds}
        missed = min(hidden[one.name] * step**2 / allowed, LARGEST_EXCESS)
        step = plan.dt or shortened(step, missed)
    return Bias(excess, step, curvature)


def _uncancelled(first: Trial, second: Trial, name: str, dt: float | None) -> Any:
    """Bound the curvature at a user's `dt`, or else at any short step.

    In a barely damped rotation the bias at the step h is A h^2 - B h^3, whose terms can
    cancel. Against half the step, a trial finds the curvature A - 7/6 B h. So the line
    through two trials has a step's true curvature at 6/7 of that step, and A at zero.
    It is drawn only if the two clearly differ, since it magnifies their noise.
    """
    long, short = first.curvature(name), second.curvature(name)
    change = short.mean - long.mean
    differs = np.abs(change) > 2 * np.hypot(long.stderr, short.stderr)
    place = 6 / 7 * dt if dt else 0
    line = long.mean + change * (first.dt - place) / (first.dt - second.dt)
    bound = np.where(differs, np.abs(line), 0)
    if dt:
        return bound
    size, margin = np.abs(short.mean), 1.5 * short.stderr
    return np.maximum(bound, np.where(size > margin, size + margin, 0))
