"""A run of any length, summarised in at most 64 batch means."""

import math

import numpy as np

from ..._checks import Array, fits_in_memory
from ..steppers import Means, Stepper
from .divergence import diverged
from .rules import FEWEST_BATCHES, MOST_BATCHES

BYTES_A_NEURON, FIXED_BYTES = 7500, 2**23
"""The batches and what an observable makes of them, and one call's own arrays."""
VALUES_AT_ONCE = 2**16
"""A large network advances by few batches at a time, which saves memory."""


def batches_at_once(N: int) -> int:
    """Return how many batches to ask of a stepper in one call."""
    return min(max(VALUES_AT_ONCE // N, 2), FEWEST_BATCHES)


class Batches:
    """Batch means from now on. Neighbours merge in pairs as the run grows."""

    def __init__(self, stepper: Stepper, batch_steps: float) -> None:
        N = stepper.model.N
        size = stepper.nbytes + BYTES_A_NEURON * N + FIXED_BYTES
        fits_in_memory(size, f"a run with W of {N} neurons")
        self.stepper, self.batch_steps = stepper, max(1, int(batch_steps))
        self.count, self.diverged = 0, False
        self._fields: list[Array] = []

    @property
    def steps(self) -> int:
        """The number of steps taken."""
        return self.count * self.batch_steps

    @property
    def means(self) -> Means:
        """The batches so far."""
        return Means(*self._fields)[: self.count]

    def grow(self, steps: float) -> None:
        """Run on to the first whole batch at or after `steps` steps, or to overflow."""
        while self.steps < steps and not self.diverged:
            if self.count == MOST_BATCHES:
                for field in self._fields:
                    np.divide(field[::2] + field[1::2], 2, out=field[:FEWEST_BATCHES])
                self.count, self.batch_steps = FEWEST_BATCHES, 2 * self.batch_steps
            wanted = math.ceil((steps - self.steps) / self.batch_steps)
            room = min(batches_at_once(self.stepper.model.N), MOST_BATCHES - self.count)
            means = self.stepper.advance(self.batch_steps, min(wanted, room))
            fresh = vars(means).values()
            if not self._fields:
                self._fields = [np.empty((MOST_BATCHES, v.shape[1])) for v in fresh]
            for field, values in zip(self._fields, fresh, strict=True):
                field[self.count : self.count + len(means)] = values
            self.count += len(means)
            self.diverged = diverged(self.stepper, means)
