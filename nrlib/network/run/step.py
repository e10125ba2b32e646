"""Find a step that is short enough on the network's attractor."""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from . import rules
from .divergence import blame, refuse_runaway, runaway
from .goal import Goal
from .prepare import prepare
from .rules import FEWEST_BATCHES, LARGEST_EXCESS
from .task import Task
from .trial import excess_bias, ringing
from .warm_up import WarmUp, warm_up


class Start(NamedTuple):
    """What is known as the average begins."""

    warm: WarmUp
    resolved: bool  # by the step
    bias: float = 0.0  # of the step, as far as a trial has measured it


def keep_step(task: Task, dt: float) -> Start:
    """Warm up at the user's own step."""
    task.stepper.set_step(dt)
    first = warm_up(task)
    if (warm := first and prepare(task, first)) is None:
        raise blame(task.stepper)
    return Start(warm, not ringing(task.stepper))


def choose_step(task: Task, longest: float) -> Start:
    """Warm up, and leave a step whose bias is allowed, if there is one.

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
                excess = max(excess, _try_half_step(task, warm))
            allowed = _for_bias(task.goal).bias(warm.value)
            return Start(warm, True, min(excess, 1) * allowed)
        if warm is None:
            refuse_runaway(stepper)
        if rules.hopeless(stepper.dt, excess, shortest):
            if warm is None:
                raise runaway(stepper, stepper.time)
            return Start(warm, False)
        stepper.set_step(rules.shortened(stepper.dt, excess))
        stepper.restart(stepper.x0)


def _try_step(task: Task) -> tuple[WarmUp | None, float]:
    """Warm up, and find the step's bias over that allowed, cheap checks first."""
    task.stepper.probe = None
    task.stepper.set_copies(1)
    warm = first = warm_up(task)
    excess = _evident_excess(task, first)
    if first and excess <= LARGEST_EXCESS:
        warm = prepare(task, first)
        if warm is None or warm.means is not first.means:
            excess = _evident_excess(task, warm)
    if warm is None or excess > LARGEST_EXCESS:
        return warm, excess
    return warm, max(excess, _trial(task, warm))


def _evident_excess(task: Task, warm: WarmUp | None) -> float:
    if warm is None or ringing(task.stepper):
        return math.inf
    goal = _for_bias(task.goal)
    bias = task.observable.evident_bias(warm.means, task.stepper.dt)
    tolerance = goal.tolerance(abs(warm.value.mean) + 2 * warm.value.stderr)
    return rules.evident(bias, goal.bias(warm.value), tolerance)


def _try_half_step(task: Task, warm: WarmUp) -> float:
    """Shorten the step further if half of it has over a quarter of the bias allowed.

    In a barely damped rotation, the term in dt^3 can cancel that in dt^2 at the step of
    the first trial. At half the chosen step it no longer does. Return the excess found.
    """
    stepper, step = task.stepper, task.stepper.dt
    stepper.set_step(step / 2)
    excess = 4 * _trial(task, warm, caution=0)
    stepper.set_step(rules.shortened(step, min(excess, LARGEST_EXCESS)))
    return excess


def _trial(task: Task, warm: WarmUp, caution: float = 1) -> float:
    values = partial(task.observable.values, fit=warm.fit)
    window = rules.WINDOW / task.observable.shortest_batch * warm.batch_time
    window_steps = max(2, int(window / task.stepper.dt))
    return excess_bias(
        task.stepper, values, window_steps, _for_bias(task.goal), caution
    )


def _for_bias(goal: Goal) -> Goal:
    return replace(goal, rtol=min(goal.rtol, rules.LOOSEST_RTOL))
