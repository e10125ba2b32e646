"""Notice that a run has overflowed, and tell whether the step or the network did it."""

import numpy as np

from ..._checks import Array
from ..._transfer import Transfer
from ..model import Model
from ..steppers import Means, Stepper
from .rules import ENDLESS_GROWTH, SHORTEST_STEP

RUNAWAY = 1e15
"""Activity has run away when it is this many times its start, bias and noise."""
OVERFLOW = 1e60
"""The limit for a network that cannot run away, but may amplify enormously."""
SMOOTH_GROWTH = 400
"""Activity that takes this many steps to grow a millionfold is resolved, unless the
step is barely unstable. It cannot be so both at one step and at half of it."""
LONG_LIFE, LONG_LIVES = 1000, 4
"""Growth faster than exponential is never resolved. It shows by ending a run after a
long life at each of several steps, which lie a factor of five apart."""


def _may_run_away(model: Model) -> bool:
    """Say whether only a run can tell. A linear network is tested beforehand."""
    return model.transfer != "linear" and model.span == np.inf and model.loops.size > 0


def ceiling(stepper: Stepper) -> float:
    """Return the largest state that is taken seriously."""
    model = stepper.model
    if not _may_run_away(model):
        return OVERFLOW
    sizes = stepper.x0, model.bias, model.sigma * np.sqrt(model.tau)
    return RUNAWAY * max(1.0, *(np.abs(values).max() for values in sizes))


def diverged(stepper: Stepper, means: Means) -> bool:
    """Say whether the state has passed the ceiling, or anything is not finite."""
    finite = np.isfinite(means.growth).all() and np.isfinite(means.slope[-1]).all()
    return not (finite and means.square[-1].max() < ceiling(stepper) ** 2)


def refuse_runaway(stepper: Stepper) -> None:
    """Given a stepper that has diverged, raise unless a shorter step would not have."""
    if (time := runaway_time(stepper, stepper.x0)) is not None:
        raise runaway(stepper, time)


def runaway_time(stepper: Stepper, x0: Array) -> float | None:
    """Return when a run from x0 diverges at short steps too, or None if it does not."""
    trial, shortest = stepper.twin(stepper.dt), SHORTEST_STEP * stepper.model.tau.min()
    trial.x0, smooth_before, long_lives, factor = x0, False, 0, 2
    while long_lives < LONG_LIVES and trial.dt > shortest:
        trial.restart(x0)
        trial.set_step(trial.dt / factor)
        smooth = _run_to_overflow(trial, 4 * stepper.time)
        if smooth is None:
            return None
        if smooth and smooth_before:
            break
        smooth_before, factor = smooth, 2 if smooth else 5
        long_lives += trial.time > 2 * LONG_LIFE * trial.dt
    return trial.time


def _run_to_overflow(stepper: Stepper, horizon: float) -> bool | None:
    """Say whether the state overflowed smoothly, or return None if it never did."""
    limit, climbing = ceiling(stepper), []
    while stepper.time < horizon:
        steps = max(LONG_LIFE // 16, int(stepper.time / stepper.dt / 256))
        means = stepper.advance(steps, 16)
        size = np.sqrt(means.square.max(axis=1))
        climbing += [steps] * int(np.sum((1e-6 * limit < size) & (size < limit)))
        if not (size[-1] < limit and np.isfinite(means.slope).all()):
            return sum(climbing[1:]) >= SMOOTH_GROWTH
    return None


def refuse_endless_growth(stepper: Stepper) -> None:
    """Given activity that grows, raise if it has done so for too long to settle."""
    model = stepper.model
    if _may_run_away(model) and stepper.time > ENDLESS_GROWTH * model.tau.max():
        raise runaway(stepper, stepper.time, np.abs(stepper.x).max())


def runaway(stepper: Stepper, time: float, size: float | None = None) -> ValueError:
    """Return the error for activity that grows without limit."""
    own = isinstance(stepper.model.transfer, Transfer)
    return ValueError(
        f"the network's activity runs away: by time {time:.3g} it has reached "
        f"{size or ceiling(stepper):.0e}"
        + (", or inputs where transfer is not finite or too jagged" if own else "")
        + ". It has no stationary state from this x0; lower the gain, or use a "
        "transfer function that saturates"
    )


def blame(stepper: Stepper) -> ValueError:
    """Return the error for a run that diverged at the step that it was to keep."""
    refuse_runaway(stepper)
    return ValueError(f"dt = {stepper.dt:g} is too long for this W: the run diverged")
