"""How long a network remembers a nudge, and so how far a step's errors add up."""

import math

import numpy as np

from ..step import Stepper, advance
from ..step.stepper import X

DISPLACEMENT = 0.01
"""A nudge, as a share of the motion. It has to stand out from the rounding of W."""
FORGOTTEN = 0.1
FURTHEST = 15
"""A decay is extrapolated over at most so many times its own length."""
BRIEF = 10
"""In time constants. Only in a mode that lasts longer can two errors cancel."""


def memory(stepper: Stepper, chains: int, duration: float) -> float:
    """Return the time that so many chains take to forget a nudge, with the same noise.

    It is infinite if the nudge grows, as in chaos and at times on a cycle. A stable
    network may amplify it at first, so the test lasts for the `duration` of its
    transient. A decay that is slower still is extrapolated.

    The nudge is another chain's motion, so a mode counts as far as it moves.
    """
    model, one = stepper.model, stepper.twin()
    nudge = DISPLACEMENT * np.roll(stepper.force * model.tau, 1, axis=0)[:chains]
    one.keep(chains)
    other = one.twin()
    other.state[X, :chains] += nudge

    longest = max(duration, 2 * BRIEF * model.tau.min()) / one.dt
    first, sizes = np.sum((nudge / model.sigma) ** 2) + 1e-300, []
    for share in 1 / 8, 1 / 8, 1 / 4, 1 / 2:
        for copy in one, other:
            advance(copy, math.ceil(share * longest))
        sizes.append(math.sqrt(np.sum(((one.x - other.x) / model.sigma) ** 2) / first))
        time = one.time - stepper.time
        if sizes[-1] < FORGOTTEN:
            return time
    if sizes[-1] > min(2 * sizes[-2], 1 / FORGOTTEN):
        return math.inf
    left, rate = math.log(sizes[-1] / FORGOTTEN), 2 * math.log(sizes[-2] / sizes[-1])
    return time * (1 + min(left / max(rate, 1e-9), FURTHEST))
