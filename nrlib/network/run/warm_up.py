"""Bring a network to its attractor."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ..._results import Estimate
from ..._statistics import estimate
from ..steppers import Means
from . import rules
from .batches import Batches
from .divergence import refuse_endless_growth
from .rules import FEWEST_BATCHES
from .task import Task, second_moment


@dataclass(frozen=True)
class WarmUp:
    """What a warm-up has learnt from its later part."""

    means: Means  # as one batch
    duration: float  # that they cover
    value: Estimate[float]
    plain_stderr: float  # what the value would have without the stepper's probe
    fit: Any  # the observable's
    settled: bool
    batch_time: float  # a time scale of the first transient
    least_duration: float  # what the average is known to need


def warm_up(task: Task, look: float = 0) -> WarmUp | None:
    """Run until the transient lies well in the past, and for at least `look` steps.

    Return None if the run overflows.
    """
    stepper, observable, dt = task.stepper, task.observable, task.stepper.dt
    cheap = rules.FIRST_BATCH_WORK // stepper.work
    size = max(math.ceil(task.shortest_batch / dt), cheap)
    size = min(size, int(task.limit // FEWEST_BATCHES))
    ahead = min(look, task.limit)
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
    value = plain = observable.estimate(later, observable.series(later))
    if stepper.probe:
        plain = estimate(observable.series(replace(later, probe=later.probe[:, :0])))
    # Rare switches between states show in a long look's error bar. A short average
    # would miss them, so it has to last for as long as that bar says.
    shortfall = min(value.stderr / (task.goal.tolerance(value.mean) + 1e-300), 1) ** 2
    batch_time = batches.batch_steps * dt
    return WarmUp(
        means=later.merged(),
        duration=len(later) * batch_time,
        value=value,
        plain_stderr=plain.stderr,
        fit=observable.fit(later),
        settled=settled,
        batch_time=size * dt if ahead else batch_time,
        least_duration=shortfall * len(later) * batch_time if ahead else 0.0,
    )
