"""Bring a network to its attractor, and find a step that is short enough there."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..._results import Estimate
from . import rules
from .batches import Batches
from .divergence import refuse_endless_growth, refuse_runaway, runaway
from .goal import Goal
from .rules import FEWEST_BATCHES, LARGEST_EXCESS
from .task import Task, second_moment
from .trial import excess_bias, ringing


@dataclass(frozen=True)
class WarmUp:
    """What a warm-up has learnt from its later part."""

    value: Estimate[float]
    fit: Any  # the observable's
    evident_bias: float
    rings: bool
    settled: bool
    batch_time: float  # a time scale of the first transient
    least_duration: float  # what a long look found the average to need


def warm_up(task: Task, look: bool) -> WarmUp | None:
    """Run until the transient lies well in the past, and with `look`, far beyond.

    Return None if the run overflows.
    """
    stepper, observable, dt = task.stepper, task.observable, task.stepper.dt
    cheap = rules.FIRST_BATCH_WORK // stepper.work
    size = max(math.ceil(task.shortest_batch / dt), cheap)
    size = min(size, int(task.limit // FEWEST_BATCHES))
    ahead = min(_look_steps(task), task.limit) if look else 0
    batches = Batches(stepper, max(size, ahead // FEWEST_BATCHES))
    share = rules.WARM_UP_SHARE * (task.goal.duration or 0) / dt
    steps = max(FEWEST_BATCHES * batches.batch_steps, share)
    while True:
        batches.grow(min(steps, task.limit))
        if batches.diverged:
            return None
        means = batches.means
        transient = task.transient(means)
        growing = rules.taking_off(second_moment(means))
        settled = transient <= rules.LATEST_TRANSIENT * len(means) and not growing
        if growing:
            refuse_endless_growth(stepper)
        if settled or batches.steps >= task.limit:
            break
        steps = rules.EXTENSION * batches.steps

    later = means[max(transient if settled else 0, len(means) // 2) :]
    value = observable.estimate(later, observable.series(later))
    # Rare switches between states show in a long look's error bar. A short average
    # would miss them, so it has to last for as long as that bar says.
    shortfall = min(value.stderr / (task.goal.tolerance(value.mean) + 1e-300), 1) ** 2
    batch_time = batches.batch_steps * dt
    return WarmUp(
        value=value,
        fit=observable.fit(later),
        evident_bias=observable.evident_bias(later, dt),
        rings=ringing(stepper),
        settled=settled,
        batch_time=size * dt if ahead else batch_time,
        least_duration=shortfall * len(later) * batch_time if ahead else 0.0,
    )


def _look_steps(task: Task) -> float:
    if task.goal.duration or not task.observable.may_linger():
        return 0
    stepper = task.stepper
    return rules.look_steps(stepper.work, stepper.dt / stepper.model.tau.max())


def choose_step(task: Task, longest: float) -> tuple[WarmUp, bool]:
    """Warm up, and leave a step whose bias is allowed. Say if there was one.

    The first trial is at `longest` time constants. A step that fails by far may have
    led to a false attractor, so the next trial starts again from x0.
    """
    stepper, unit = task.stepper, task.stepper.model.tau.min()
    shortest = rules.SHORTEST_STEP * unit
    if task.goal.max_duration is None:  # the shortest warm-up must fit the limit
        shortest = max(shortest, FEWEST_BATCHES * task.shortest_batch / task.limit)
    stepper.set_step(longest * unit)
    while True:
        warm, excess = _try_step(task)
        if warm is not None and excess <= LARGEST_EXCESS:
            stepper.set_step(rules.shortened(stepper.dt, excess))
            if task.observable.errors_may_cancel and stepper.work <= rules.SMALL_WORK:
                _try_half_step(task, warm)
            return warm, True
        if warm is None:
            refuse_runaway(stepper)
        if rules.hopeless(stepper.dt, excess, shortest):
            if warm is None:
                raise runaway(stepper, stepper.time)
            return warm, False
        stepper.set_step(rules.shortened(stepper.dt, excess))
        stepper.restart(stepper.x0)


def _try_step(task: Task) -> tuple[WarmUp | None, float]:
    """Warm up, and find the step's bias over that allowed, cheap checks first."""
    goal = _for_bias(task.goal)

    def evident_excess(warm: WarmUp | None) -> float:
        if warm is None or warm.rings:
            return math.inf
        tolerance = goal.tolerance(abs(warm.value.mean) + 2 * warm.value.stderr)
        return rules.evident(warm.evident_bias, goal.bias(warm.value), tolerance)

    warm = warm_up(task, look=False)
    if warm and evident_excess(warm) <= LARGEST_EXCESS and _look_steps(task):
        later = warm_up(task, look=True)
        warm = None if later is None else replace(later, batch_time=warm.batch_time)
    excess = evident_excess(warm)
    if warm is None or excess > LARGEST_EXCESS:
        return warm, excess
    return warm, max(excess, _trial(task, warm))


def _try_half_step(task: Task, warm: WarmUp) -> None:
    """Shorten the step further if half of it has over a quarter of the bias allowed.

    In a barely damped rotation, the term in dt^3 can cancel that in dt^2 at the step of
    the first trial. At half the chosen step it no longer does.
    """
    stepper, step = task.stepper, task.stepper.dt
    stepper.set_step(step / 2)
    excess = 4 * _trial(task, warm, caution=0)
    stepper.set_step(rules.shortened(step, min(excess, LARGEST_EXCESS)))


def _trial(task: Task, warm: WarmUp, caution: float = 1) -> float:
    values = partial(task.observable.values, fit=warm.fit)
    window = rules.WINDOW / task.observable.shortest_batch * warm.batch_time
    window_steps = max(2, int(window / task.stepper.dt))
    return excess_bias(
        task.stepper, values, window_steps, _for_bias(task.goal), caution
    )


def _for_bias(goal: Goal) -> Goal:
    return replace(goal, rtol=min(goal.rtol, rules.LOOSEST_RTOL))
