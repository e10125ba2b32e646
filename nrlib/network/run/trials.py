"""Give each trial of a step its chains, its twins and its share of the work."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..observables import Observable
from ..step import Stepper
from .burn_in import BurnIn
from .memory import memory
from .plan import FLOOR_SHARE, Plan, steps_for
from .trial import Trial

SHORTEST_TRIAL = 3
"""In time constants, at the first step. A trial of a shorter one has as many steps."""
TRIAL_SHARE = 0.1
"""A trial may take this share of the average's steps."""
FREE_SECONDS = 0.08
"""Few neurons make a trial noisy, so it may always take this long, over sqrt(N)."""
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
        """The time for which errors add up. No twin could last if it is infinite."""
        stepper, life = self.stepper, self._steps(self.stepper.dt, self._transient)
        return memory(stepper, self._chains(stepper.dt, life), life * stepper.dt)

    def run(self, dt: float) -> Trial:
        """Try this step, until the trial has had its share of the work.

        It ends sooner once the bias is known to a third of itself, or of what the
        square law allows at that step. The bias of a user's step stays in the error
        bar, so it has to be known three times better.
        """
        one, copy = self.one, self.stepper.twin()
        lasting = one.builds_up and self.memory < math.inf

        def known(trial: Trial) -> bool:
            value, bias = trial.value(one.name), trial.bias(one.name)
            allowed = (dt / self.stepper.dt) ** 2 * one.allowed_bias(value)
            sharp = one.rtol == 0 or value.stderr <= abs(value.mean) / 4 + one.atol
            size = np.maximum(allowed, np.abs(bias.mean) / (3 if self.plan.dt else 1))
            return bool(sharp and np.all(3 * bias.stderr <= size))

        if lasting:
            affordable = self._seconds(dt) / copy.cost(min(copy.chains, 4)) * dt
            time = min(1.5 * self.memory, max(self._transient, affordable))
            life = self._steps(dt, time)
            copy.keep(self._chains(dt, life))
        copy.set_step(dt)
        estimator = one.estimator(self.burnt.means[:, : copy.chains])
        trial = Trial(copy, estimator, one.probe, known, self._seconds(dt))
        if lasting:
            trial.with_one_twin(life)
        else:
            trial.with_new_twins(math.ceil(SHORT_TWIN * copy.model.tau.max() / dt))
        return trial

    def _steps(self, dt: float, time: float) -> float:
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
