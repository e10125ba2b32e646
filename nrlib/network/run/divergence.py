"""Notice that a run has overflowed, and tell whether the step or the network did it."""

import numpy as np

from ..._transfer import Transfer
from ..steppers import Means, Stepper
from .rules import SHORTEST_STEP

RUNAWAY = 1e15
"""Activity has run away when it is this many times its start, bias and noise."""
OVERFLOW = 1e60
"""The limit for a network that cannot run away, but may amplify enormously."""
LONG_LIFE, LONG_LIVES = 1000, 3
"""An unstable step overflows within 1,000 steps, unless it is barely unstable. That
cannot happen at three steps that lie a factor of five apart."""


def ceiling(stepper: Stepper) -> float:
    """Return the largest state that is taken seriously."""
    model = stepper.model
    if model.transfer == "linear" or model.span < np.inf:
        return OVERFLOW
    sizes = stepper.x0, model.bias, model.sigma * np.sqrt(model.tau)
    return RUNAWAY * max(1.0, *(np.abs(values).max() for values in sizes))


def diverged(stepper: Stepper, means: Means) -> bool:
    """Say whether the state has passed the ceiling, or anything is not finite."""
    finite = np.isfinite(means.growth).all() and np.isfinite(means.slope[-1]).all()
    return not (finite and means.square[-1].max() < ceiling(stepper) ** 2)


def refuse_runaway(stepper: Stepper) -> None:
    """Given a stepper that has diverged, raise unless a shorter step would not have."""
    limit, horizon, long_lives = ceiling(stepper), 4 * stepper.time, 0
    trial = stepper.twin(stepper.dt)
    while long_lives < LONG_LIVES and trial.dt > SHORTEST_STEP * trial.model.tau.min():
        trial.restart(stepper.x0)
        trial.set_step(trial.dt / 5)
        alive, steps = True, 0
        while alive and trial.time < horizon:
            more = max(LONG_LIFE, steps // 4)
            means = trial.advance(more)
            finite = np.isfinite(means.slope).all()
            alive = bool(finite and np.abs(trial.x).max() < limit)
            steps += more
        if alive:
            return
        long_lives += steps > LONG_LIFE
    raise runaway(stepper, trial.time)


def runaway(stepper: Stepper, time: float) -> ValueError:
    """Return the error for activity that grows without limit."""
    own = isinstance(stepper.model.transfer, Transfer)
    return ValueError(
        f"the network's activity runs away: by time {time:.3g} it has passed "
        f"{ceiling(stepper):.0e}"
        + (", or reached inputs where transfer is not finite or too jagged" * own)
        + ". It has no stationary state from this x0; lower the gain, or use a "
        "transfer function that saturates"
    )


def blame(stepper: Stepper) -> ValueError:
    """Return the error for a run that diverged at the step that it was to keep."""
    refuse_runaway(stepper)
    return ValueError(f"dt = {stepper.dt:g} is too long for this W: the run diverged")
