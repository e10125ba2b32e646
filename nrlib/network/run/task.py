"""A stepper, an observable and a goal, and how they judge a stretch of the run."""

from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from ..._statistics import transient_length
from ..steppers import Means, Stepper
from . import rules
from .goal import Goal, Observable


@dataclass(frozen=True)
class Task:
    """What every stage of a run works on."""

    stepper: Stepper
    observable: Observable
    goal: Goal

    @property
    def limit(self) -> float:
        """The most steps that the warm-up may take, and the average too."""
        return self.goal.max_steps(self.stepper)

    @property
    def shortest_batch(self) -> float:
        """The time that a batch of the warm-up covers at least."""
        return self.observable.shortest_batch * self.stepper.model.tau.max()

    def transient(self, means: Means) -> int:
        """Count the batches the observable or the second moment took to settle."""
        fit = self.observable.fit(means[len(means) // 2 :])
        values = self.observable.values(means, fit)
        return max(
            transient_length(values, self._negligible / 4),  # scatter, not range
            transient_length(second_moment(means), self._negligible_moment),
        )

    def mixed(self, means: Means, series: Array) -> bool:
        """Say whether the batches span enough correlation times."""
        own = series, rules.SAMPLES_FOR_VALUE, self._negligible
        slow = second_moment(means), rules.SAMPLES_FOR_MOMENT, self._negligible_moment
        return rules.mixed(*own) and rules.mixed(*slow)

    @property
    def _negligible(self) -> float:
        """A drift in the observable that is no larger than the step's own bias."""
        return rules.BIAS_SHARE * self.goal.atol

    @property
    def _negligible_moment(self) -> float:
        return 0.0 if self.stepper.model.sigma.all() else rules.AT_REST


def second_moment(means: Means) -> Array:
    """Return the mean of x^2 over the neurons, in each batch."""
    return np.mean(means.square, axis=1)
