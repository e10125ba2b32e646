"""Bring chains to their attractor, and see what can be learnt there without a trial."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._results import Estimate
from ..step import Means, Stepper, advance
from . import runaway
from .batches import Batches, batches_at_once
from .diagnostics import error_of_mean
from .plan import BATCHES, FLOOR, FLOOR_SHARE, Plan, steps_for
from .verdict import transient

SHORTEST = 16
"""In time constants. Tangent vectors need a burn-in that is four times as long."""
LATEST_TRANSIENT = 0.6
"""A burn-in goes on until its transient ends within this share of it."""


@dataclass(frozen=True)
class BurnIn:
    """How long it took, and what its later part says."""

    time: float
    transient_time: float
    means: Means
    values: dict[str, Estimate[Any]]  # of each observable


def shortest_burn_in(stepper: Stepper) -> float:
    """Return the least time that a burn-in takes."""
    return SHORTEST * stepper.model.tau.max() * (4 if stepper.vectors else 1)


def burn_in(stepper: Stepper, plan: Plan) -> BurnIn:
    """Run until the transient lies well in the past."""
    limit, least = plan.limit(stepper), FLOOR_SHARE * plan.floor(stepper)
    steps = min(max(shortest_burn_in(stepper) / stepper.dt, least), limit)
    batches = Batches(stepper, None, math.ceil(steps / BATCHES))
    batches.grow(BATCHES * batches.batch_steps)
    while True:
        share = transient(batches.means, stepper, plan) / batches.count
        if share <= LATEST_TRANSIENT or batches.steps >= limit:
            break
        runaway.refuse_if_endless(stepper, batches.means)
        batches.grow(min(1.4 * batches.steps, limit))

    share, time = min(share, LATEST_TRANSIENT), batches.steps * stepper.dt
    later = batches.means[int(max(share, 0.5) * batches.count) :]
    return BurnIn(time, share * time, later, _values(plan, later))


def _values(plan: Plan, means: Means) -> dict[str, Estimate[Any]]:
    series = plan.series(means)
    return {
        name: Estimate(series[name].mean(axis=(0, 1)), error_of_mean(series[name]))
        for name in (observable.name for observable in plan.observables)
    }


def rings(stepper: Stepper) -> bool:
    """Say whether, with the noise off, some f swings across its range every few steps.

    A step that is far too long leaves a saturating network in such a state, which is
    stationary and can look the same at half the step. The mean squared change is twice
    the variance for a swing of four steps, and below 1.3 times it from 5.2 steps on.
    """
    model, quiet = stepper.model, stepper.twin()
    if model.span == math.inf:  # it would overflow, or show in a trial
        return False
    quiet.scheme = quiet.scheme._replace(kick=np.zeros(model.N))
    some = batches_at_once(stepper)
    drives = [advance(quiet, 1, some).drive[:, 0].copy() for _ in range(0, 24, some)]
    rates = model.f(np.concatenate(drives))
    jumps = np.mean(np.diff(rates, axis=0) ** 2, axis=0)
    return bool(np.any(jumps > np.maximum(1.3 * rates.var(axis=0), model.span**2 / 5)))


def with_control(stepper: Stepper, plan: Plan, burnt: BurnIn) -> Plan:
    """Give the first observable a control variate, if one is needed and pays."""
    plain, *others = plan.observables
    value, steps = burnt.values[plain.name], burnt.time / stepper.dt / 2
    needed = steps * plain.shortfall(value, hope=-4)
    given = steps_for(stepper, plan.duration) if plan.duration else plan.floor(stepper)
    planned = given if plan.duration else min(needed, plan.limit(stepper))
    budget = max(planned * plan.cost(stepper) / 5, FLOOR / 20)
    found = plain.controlled(burnt.means, stepper.x, budget) if needed > given else None
    if found is None:
        return plan

    controlled = replace(plan, observables=(found, *others))
    pilot = Batches(stepper, found.probe, steps / BATCHES)
    pilot.grow(BATCHES * pilot.batch_steps)
    without = replace(pilot.means, probe=pilot.means.probe[..., :0])
    before = _values(plan, without)[plain.name].stderr
    after = _values(controlled, pilot.means)[plain.name].stderr
    dearer = controlled.cost(stepper) / plan.cost(stepper)
    return controlled if before**2 > 1.5 * dearer * after**2 else plan
