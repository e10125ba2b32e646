"""Find a step that is short enough on the attractor, and bound the bias that it leaves.

An *excess* is a step's bias over the bias that is allowed.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..._results import Estimate
from ..observables import Observable, Series
from ..step import Overflow, Stepper
from . import runaway
from .burn_in import BurnIn, burn_in, rings, shortest_burn_in, with_control
from .plan import FLOOR_SHARE, Plan, steps_for
from .trial import LARGEST_EXCESS, SHORTEST_STEP, Trial, shortened
from .verdict import Verdict

BIAS_SHARE, LOOSEST_RTOL = 0.24, 0.01
"""The step's bias may take just under a quarter of the tolerance. A looser one than 1%
would allow steps too long for the square law of their bias."""
SHORTEST_TRIAL, TRIAL_SHARE, FREE_SECONDS = 3, 0.1, 0.08
"""A trial lasts at least so many time constants, and may take this share of the
average's steps. Few neurons make it noisy, so it may always take the last number of
seconds, over sqrt(N)."""
SHORT_TWIN = 2
"""The time constants that a twin lasts, where a longer life would only add noise."""


@dataclass(frozen=True)
class Start:
    """Chains that are ready to be averaged, and what is known of their step."""

    stepper: Stepper
    plan: Plan  # with any control variate
    burn_in_time: float
    values: dict[str, Estimate[Any]]  # those for which the step was tried
    curvature: Series  # a bound on each bias, over the square of the step
    resolved: bool  # False if the step is far too long

    @property
    def bias(self) -> Series:
        """The bound on each bias, at the stepper's present step."""
        return {name: c * self.stepper.dt**2 for name, c in self.curvature.items()}

    def outdated_by(self, verdict: Verdict) -> bool:
        """Say whether the run has since found other values than the trial did."""
        if not (self.resolved and verdict.together):
            return False
        for observable in self.plan.observables:
            name = observable.name
            before, after = self.values[name], verdict.estimate(name)
            scale = np.maximum(observable.tolerance(after.mean), verdict.sampling[name])
            larger = np.maximum(np.abs(before.mean), np.abs(after.mean))
            change = np.abs(after.mean - before.mean) - 4 * (scale + before.stderr)
            coarse = self.plan.dt is None and np.any(verdict.bias[name] > scale / 2)
            if coarse or np.any(change > larger / 2):
                return True
        return False


def choose_step(stepper: Stepper, plan: Plan) -> Start:
    """Burn in, and shorten the step until its bias is allowed. Only judge a user's.

    A step that fails by far may have led to a false attractor. So the next one starts
    again from x0.
    """
    while True:
        try:
            start, excess = _try_step(stepper, plan)
        except Overflow as overflow:
            if plan.dt or _too_short(stepper, plan, stepper.dt / 5):
                raise
            runaway.refuse_if_real(overflow.stepper)
            excess = math.inf
        else:
            # The square law is followed for two decades, but not from an unstable step.
            fall = math.sqrt(np.clip(excess, 1, 1e4)) if excess < math.inf else 5
            if (
                start.resolved
                or plan.dt
                or _too_short(stepper, plan, stepper.dt / fall)
            ):
                return start
        stepper = stepper.restarted(stepper.x0, shortened(stepper.dt, excess))


def _too_short(stepper: Stepper, plan: Plan, dt: float) -> bool:
    """Say whether even a burn-in at this step would pass the default limit."""
    fits = plan.max_duration or shortest_burn_in(stepper) <= plan.limit(stepper) * dt
    return not fits or dt < SHORTEST_STEP * stepper.model.tau.min()


def _try_step(stepper: Stepper, plan: Plan) -> tuple[Start, float]:
    """Return the chains and this step's excess. If that is modest, scale it away."""
    burnt = burn_in(stepper, plan)
    evident = math.inf if rings(stepper) else _evident_excess(stepper, plan, burnt)
    if evident > LARGEST_EXCESS:
        return Start(stepper, plan, burnt.time, burnt.values, {}, False), evident

    plan, dt = with_control(stepper, plan, burnt), stepper.dt
    trials = [_run_trial(stepper, dt, plan, one, burnt) for one in plan.observables]
    pairs = list(zip(plan.observables, trials, strict=True))
    values = {one.name: trial.value(one.name) for one, trial in pairs}
    excess = max(evident, *(_excess(*pair) for pair in pairs))
    if excess > LARGEST_EXCESS and not plan.dt:
        return Start(stepper, plan, burnt.time, values, {}, False), excess
    dt = plan.dt or shortened(dt, excess)

    bounds: Series = {}
    for one, first in pairs:
        for name in first.names:
            curvature, error = _curvature(first, name)
            bounds[name] = np.abs(curvature) + error
        if one.builds_up and (excess > 4 or not first.parted):
            second = _run_trial(stepper, min(dt, stepper.dt / 2), plan, one, burnt)
            hidden = {name: _uncancelled(first, second, name) for name in first.names}
            bounds |= {name: np.maximum(bounds[name], hidden[name]) for name in hidden}
            missed = hidden[one.name] * dt**2 / _allowed(one, values[one.name])
            dt = plan.dt or shortened(dt, min(missed, LARGEST_EXCESS))
    stepper.set_step(dt)
    return Start(stepper, plan, burnt.time, values, bounds, True), excess


def _curvature(trial: Trial, name: str) -> tuple[Any, Any]:
    """Return a bias over the square of the step, and its error."""
    bias = trial.bias(name)
    return bias.mean / trial.dt**2, bias.stderr / trial.dt**2


def _uncancelled(first: Trial, second: Trial, name: str) -> Any:
    """Bound the curvature at the second step and below, unless it may be noise.

    In a barely damped rotation the term in dt^3 can cancel that in dt^2, and so hide it
    from one trial. If two curvatures clearly differ, a line through them shows it.
    """
    (long, error), (short, other) = _curvature(first, name), _curvature(second, name)
    differs = np.abs(short - long) > 2 * np.hypot(error, other)
    at_zero = long + (short - long) / (1 - second.dt / first.dt)
    margin = 1.5 * other
    seen = (np.abs(short) + margin) * (np.abs(short) > margin)
    return np.maximum(seen, np.abs(at_zero) * differs)


def _allowed(one: Observable, value: Estimate[Any]) -> Any:
    """Return the bias allowed, even if the value is smaller than it looks yet."""
    size = np.maximum(np.abs(value.mean) - value.stderr, np.abs(value.mean) / 4)
    return BIAS_SHARE * replace(one, rtol=min(one.rtol, LOOSEST_RTOL)).tolerance(size)


def _evident_excess(stepper: Stepper, plan: Plan, burnt: BurnIn) -> float:
    """Return the excess that shows without a trial.

    A bias beyond the whole tolerance fails the step, since errors might cancel in a
    trial. A user's own step fails only at four times that, or four error bars.
    """
    excesses = []
    for one in plan.observables:
        value = burnt.values[one.name]
        bias = one.evident_bias(burnt.means, stepper.dt)[one.name]
        gross = one.tolerance(np.abs(value.mean) + 2 * value.stderr)
        if plan.dt:
            gross = 4 * np.maximum(gross, value.stderr)
        excess = float(np.max(bias / _allowed(one, value)))
        if np.any(bias > gross):
            excesses.append(max(excess, 2 * LARGEST_EXCESS))
        else:
            excesses.append(min(excess, LARGEST_EXCESS))
    return max(excesses)


def _run_trial(
    stepper: Stepper, dt: float, plan: Plan, one: Observable, burnt: BurnIn
) -> Trial:
    """Try a step on a copy of the chains, until it has had its share of the work.

    It ends sooner once the bias is known to a third of itself, or of what the square
    law allows at that step. If the bias builds up, it first outlasts the transient, on
    fewer chains if it has to.
    """
    tau, relative = stepper.model.tau.max(), (dt / stepper.dt) ** 2
    planned = partial(_planned, stepper, plan, one)
    guess = planned(burnt.values[one.name], burnt.time / 2 * stepper.chains)
    life = max(SHORTEST_TRIAL * tau / stepper.dt, FLOOR_SHARE * plan.floor(stepper))
    life = min(
        max(life, min(burnt.transient_time, guess / 4) / dt), plan.limit(stepper)
    )

    def budget(duration: float) -> float:
        seconds = steps_for(stepper, duration) * stepper.cost() * dt / stepper.dt
        return max(TRIAL_SHARE * seconds, FREE_SECONDS / math.sqrt(stepper.model.N))

    def spent(trial: Trial) -> bool:
        return trial.seconds >= budget(planned(trial.value(one.name), trial.duration))

    def known(trial: Trial) -> bool:
        value, bias = trial.value(one.name), trial.bias(one.name)
        size = np.maximum(relative * _allowed(one, value), np.abs(bias.mean))
        sharp = one.rtol == 0 or value.stderr <= abs(value.mean) / 4 + one.atol
        return bool(sharp and np.all(3 * bias.stderr <= size))

    chains, copy = stepper.chains, stepper.twin()
    while one.builds_up and chains > 1 and life * stepper.cost(chains) > budget(guess):
        chains //= 2
    copy.keep(chains)
    copy.set_step(dt)
    estimator = one.estimator(burnt.means[:, :chains])
    trial = Trial(copy, estimator, one.probe, known, spent)
    if one.builds_up:
        trial.with_one_twin(life)
    else:
        trial.with_new_twins(math.ceil(SHORT_TWIN * tau / dt))
    return trial


def _excess(one: Observable, trial: Trial) -> float:
    """Return the excess that a trial has found. Mere noise cannot fail a step."""
    allowed, bias = _allowed(one, trial.value(one.name)), trial.bias(one.name)
    excess = (np.abs(bias.mean) + bias.stderr) / allowed
    certain = np.abs(bias.mean) > 3 * bias.stderr
    return float(np.max(np.where(certain, excess, np.minimum(excess, LARGEST_EXCESS))))


def _planned(
    stepper: Stepper, plan: Plan, one: Observable, value: Estimate[Any], duration: float
) -> float:
    """Guess the average's duration, from the value that a shorter one has given.

    A run that is out of reach will stop at the floor.
    """
    a_step = stepper.dt * stepper.chains
    floor, limit = plan.floor(stepper) * a_step, plan.limit(stepper) * a_step
    if plan.duration or duration * one.shortfall(value, hope=2) > limit:
        return plan.duration or floor
    return float(np.clip(duration * one.shortfall(value), floor, limit))
