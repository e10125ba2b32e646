"""After a first warm-up: look far ahead, and take any shortcut to the tolerance."""

from dataclasses import replace

from ..._results import Estimate
from . import rules
from .task import Task
from .warm_up import WarmUp, warm_up


def prepare(task: Task, first: WarmUp) -> WarmUp | None:
    """Leave the stepper with a control variate, or with copies, if either pays.

    Return the last warm-up that this took, or None if the run overflows.
    """
    stepper, goal = task.stepper, task.goal
    before = _add_control(task, first)
    warm = _look(task, first, before)
    if before and warm and _surprising(task, before, warm):
        had_control, stepper.probe = stepper.probe, None
        if fresh := warm_up(task) if had_control else warm:
            first, controlled = fresh, _add_control(task, fresh)
            warm = _look(task, fresh, controlled) if stepper.probe else warm
    if warm is None:
        return None
    shortest = 2 * rules.FEWEST_BATCHES * first.batch_time
    long = rules.worth_copies(_duration_needed(task, warm), shortest)
    if long and not (goal.duration or stepper.probe):
        stepper.set_copies(stepper.most_copies)
    least, dt = warm.least_duration, stepper.dt
    if stepper.probe:
        plain = replace(warm, value=Estimate(warm.value.mean, warm.plain_stderr))
        needed, step = _duration_needed(task, plain) / dt, dt / stepper.model.tau.max()
        least = max(least, dt * rules.quiet_steps(needed, stepper.full_work, step))
    return replace(warm, batch_time=first.batch_time, least_duration=least)


def _surprising(task: Task, before: WarmUp, after: WarmUp) -> bool:
    """Say whether a look found another attractor, or far more noise to control."""
    doubt = task.goal.tolerance(after.value.mean) + before.value.stderr
    noisier = _duration_needed(task, after) > 3 * _duration_needed(task, before, 4)
    moved = rules.moved(before.value.mean, after.value.mean, doubt)
    return moved or (noisier and not task.stepper.probe)


def _duration_needed(task: Task, warm: WarmUp, caution: float = 0) -> float:
    """Estimate it, for a value that is `caution` standard errors smaller than seen."""
    size = max(abs(warm.value.mean) - caution * warm.value.stderr, 0)
    shortfall = warm.value.stderr / (task.goal.tolerance(size) + 1e-300)
    return warm.duration * min(shortfall, 1e9) ** 2


def _look(task: Task, plain: WarmUp, warm: WarmUp | None) -> WarmUp | None:
    """Take a long look, if one is due. `plain` is a warm-up without any control."""
    stepper = task.stepper
    if warm is None or task.goal.duration or not task.observable.may_linger():
        return warm
    steps = rules.look_steps(stepper.full_work, stepper.dt / stepper.model.tau.max())
    if stepper.probe:
        steps = rules.quiet_look(steps, _duration_needed(task, plain) / stepper.dt)
    return warm_up(task, steps) if steps else warm


def _add_control(task: Task, warm: WarmUp) -> WarmUp | None:
    """Give the stepper the observable's control variate, if a pilot shows a gain."""
    stepper, observable = task.stepper, task.observable
    needed, pace = _duration_needed(task, warm, caution=4), stepper.work / stepper.dt
    planned = task.goal.duration or min(needed, task.limit * stepper.dt)
    if needed < planned or not warm.settled:
        return warm
    budget = rules.control_budget(needed * pace, planned * pace)
    stepper.probe = observable.control(warm.means, stepper.x, budget)
    if stepper.probe is None:
        return warm
    if (pilot := warm_up(task)) is None:
        return None
    cost = stepper.full_work / stepper.work
    if rules.control_pays(pilot.plain_stderr, pilot.value.stderr, cost):
        return pilot
    stepper.probe = None
    return warm
