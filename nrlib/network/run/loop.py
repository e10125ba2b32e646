"""The one loop behind every time average: warm up, choose the step, run on."""

import math
import warnings
from dataclasses import dataclass

from ..._results import ConvergenceWarning, Estimate
from ..progress import Progress
from ..steppers import Means
from . import rules
from .batches import Batches
from .divergence import blame, runaway
from .rules import FEWEST_BATCHES, MOST_BATCHES
from .task import Task
from .warm_up import WarmUp, choose_step, warm_up


@dataclass(frozen=True)
class Outcome:
    """The batches that count, and how far to trust them."""

    means: Means
    value: Estimate[float]
    duration: float
    warmup: float
    resolved: bool  # by the step
    settled: bool
    converged: bool


def average(
    task: Task, progress: Progress, *, dt: float | None, longest_step: float, warn: bool
) -> Outcome:
    """Average the observable on the attractor that the stepper reaches.

    Without `dt`, trials choose the step, from `longest_step` time constants down.
    """
    stepper, goal, chosen = task.stepper, task.goal, dt is None
    stepper.report = progress
    if dt is None:
        warm, resolved = choose_step(task, longest_step)
    else:
        stepper.set_step(dt)
        if (found := warm_up(task, look=True)) is None:
            raise blame(stepper)
        warm, resolved = found, not found.rings

    if chosen and not resolved:  # a long run would only sharpen a wrong number
        batches, start = _run_for(task, FEWEST_BATCHES**2 * stepper.dt, progress), 0
    elif goal.duration:
        if chosen:  # shorten the step a little, to cover the duration exactly
            steps = math.ceil(goal.duration / stepper.dt / FEWEST_BATCHES)
            stepper.set_step(goal.duration / (FEWEST_BATCHES * steps))
        batches, start = _run_for(task, goal.duration, progress), 0
    else:
        batches, start = _run_to_tolerance(task, warm, progress)
        if chosen and _changed_attractor(task, batches.means, start):
            warm, resolved = choose_step(task, longest_step)
            batches, start = _run_to_tolerance(task, warm, progress)
    if batches.diverged:
        raise runaway(stepper, stepper.time) if chosen else blame(stepper)

    outcome = _judge(task, batches, start, warm.settled, resolved)
    if warn and not (outcome.settled if goal.duration else outcome.converged):
        message = _complaint(outcome, task.observable.name, stepper.dt, chosen)
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return outcome


def _run_for(task: Task, duration: float, progress: Progress) -> Batches:
    """Cover as much of `duration` as equal batches can."""
    steps = max(round(duration / task.stepper.dt), FEWEST_BATCHES)
    counts = range(MOST_BATCHES, FEWEST_BATCHES - 1, -1)
    count = min(counts, key=lambda count: steps % count)
    batches = Batches(task.stepper, steps // count)
    progress.expect(duration)
    batches.grow(count * batches.batch_steps)
    return batches


def _run_to_tolerance(
    task: Task, warm: WarmUp, progress: Progress
) -> tuple[Batches, int]:
    """Lengthen the run until it will do. Also give the first batch to keep."""
    stepper, observable = task.stepper, task.observable
    batch_time = max(2 * warm.batch_time, warm.least_duration / FEWEST_BATCHES)
    size = min(math.ceil(batch_time / stepper.dt), task.limit // FEWEST_BATCHES)
    batches = Batches(stepper, size)
    steps = float(FEWEST_BATCHES * batches.batch_steps)
    while True:
        progress.expect((steps - batches.steps) * stepper.dt)
        batches.grow(steps)
        if batches.diverged:
            return batches, 0
        transient = task.transient(batches.means)
        start = min(transient, batches.count // 2)
        series = observable.series(means := batches.means[start:])
        value = observable.estimate(means, series)
        settled = transient == start and task.mixed(means, series)
        tolerance = task.goal.tolerance(value.mean)
        factor = rules.lengthening(value.stderr, tolerance, settled)
        if factor == 1 or batches.steps >= task.limit:
            return batches, start
        steps = min(factor * batches.steps, task.limit)


def _changed_attractor(task: Task, means: Means, start: int) -> bool:
    """Say whether the batches before `start` were far from the rest."""
    if start == 0:
        return False
    values = task.observable.values(means, task.observable.fit(means[start:]))
    before, after = values[:start].mean(), values[start:].mean()
    return rules.moved(before, after, task.goal.tolerance(after))


def _judge(
    task: Task, batches: Batches, start: int, warm: bool, resolved: bool
) -> Outcome:
    stepper, observable, means = task.stepper, task.observable, batches.means[start:]
    series = observable.series(means)
    value = observable.estimate(means, series)
    tolerance = task.goal.tolerance(value.mean)
    gross = rules.GROSS_BIAS * max(tolerance, value.stderr)
    resolved = resolved and observable.evident_bias(means, stepper.dt) <= gross
    settled = warm and resolved and task.mixed(means, series)
    duration = len(means) * batches.batch_steps * stepper.dt
    return Outcome(
        means=means,
        value=value,
        duration=duration,
        warmup=stepper.time - duration,
        resolved=resolved,
        settled=settled,
        converged=settled and value.stderr <= tolerance,
    )


def _complaint(outcome: Outcome, name: str, dt: float, chosen: bool) -> str:
    if not outcome.resolved and chosen:
        return (
            f"the {name} {outcome.value} is biased: this W needs a far shorter step "
            f"than {dt:g}. Scale W down, or loosen the tolerance"
        )
    if not outcome.resolved:
        return f"dt = {dt:g} is too long for this W: the {name} is biased"
    reason = "is not yet within the tolerance"
    if not outcome.settled:
        reason = "is not to be trusted, as the network drifts or changes too slowly"
    return (
        f"after a duration of {outcome.duration:g}, the {name} {outcome.value} "
        f"{reason}; allow a longer run"
    )
