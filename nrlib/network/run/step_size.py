"""Bring chains to their attractor, with a step that is short enough there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._results import Estimate
from ..observables import Series
from ..step import Overflow, Stepper
from . import runaway
from .bias import measure_bias
from .burn_in import burn_in, shortest_burn_in, with_control
from .plan import Plan
from .symptoms import evident_excess
from .trial import LARGEST_EXCESS, SHORTEST_STEP, shortened
from .verdict import Verdict


@dataclass(frozen=True)
class Start:
    """Chains that are ready to be averaged, and what is known of their step."""

    stepper: Stepper
    plan: Plan  # with any control variate
    burn_in_time: float
    values: dict[str, Estimate[Any]]  # in the state where the step was tried
    curvature: Series  # a bound on each bias, over the square of the step
    resolved: bool  # False if the step is far too long

    @property
    def bias(self) -> Series:
        """The bound on each bias, at the stepper's present step."""
        return {name: c * self.stepper.dt**2 for name, c in self.curvature.items()}

    def left_behind_by(self, verdict: Verdict) -> bool:
        """Say whether the chains have since moved to a quite different state."""
        for one in self.plan.observables if self.resolved and verdict.together else ():
            before, after = self.values[one.name], verdict.estimate(one.name).mean
            change = np.abs(after - before.mean)
            change -= 4 * (verdict.precision(one) + before.stderr)
            if np.any(change > np.maximum(np.abs(before.mean), np.abs(after)) / 2):
                return True
        return False

    def outdated_by(self, verdict: Verdict) -> bool:
        """Say whether to try a step again: they have moved, or its bias now matters."""
        coarse = any(
            np.any(verdict.bias[one.name] > verdict.precision(one) / 2)
            for one in self.plan.observables
        )
        may_shorten = self.resolved and verdict.together and self.plan.dt is None
        return (coarse and may_shorten) or self.left_behind_by(verdict)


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
            hopeless = _too_short(stepper, plan, stepper.dt / fall)
            if start.resolved or plan.dt or hopeless:
                return start
        stepper = stepper.restarted(stepper.x0, shortened(stepper.dt, excess))


def _too_short(stepper: Stepper, plan: Plan, dt: float) -> bool:
    """Say whether even a burn-in at this step would pass the default limit."""
    fits = plan.max_duration or shortest_burn_in(stepper) <= plan.limit(stepper) * dt
    return not fits or dt < SHORTEST_STEP * stepper.model.tau.min()


def _try_step(stepper: Stepper, plan: Plan) -> tuple[Start, float]:
    """Return the chains, and this step's bias over the bias that is allowed.

    If that excess is modest, the chains have a step that scales it away.
    """
    burnt = burn_in(stepper, plan)
    failed = Start(stepper, plan, burnt.time, {}, {}, resolved=False)
    evident = evident_excess(stepper, plan, burnt)
    if evident > LARGEST_EXCESS:
        return failed, evident

    plan, burnt = with_control(stepper, plan, burnt)
    found = [measure_bias(stepper, plan, one, burnt) for one in plan.observables]
    excess = max(evident, *(bias.excess for bias in found))
    if excess > LARGEST_EXCESS and not plan.dt:
        return failed, excess

    steps = [shortened(stepper.dt, evident), *(bias.step for bias in found)]
    stepper.set_step(plan.dt or min(steps))
    curvature = {k: c for bias in found for k, c in bias.curvature.items()}
    return Start(stepper, plan, burnt.time, burnt.values, curvature, True), excess
