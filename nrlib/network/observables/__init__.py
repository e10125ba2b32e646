"""What a run can average: functions from a stepper's batch means to named series."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._checks import Array
from ..._results import Estimate
from ..model import Model
from ..step import Means, Probe

Series = dict[str, Array]
"""Values as (batch, chain). One more axis holds a value for each neuron or vector."""
Estimator = Callable[[Means], Series]

BIAS_SHARE, LOOSEST_RTOL = 0.24, 0.01
"""The step's bias may take just under a quarter of the tolerance. A looser one than 1%
would allow steps too long for the square law of their bias."""


@dataclass(frozen=True)
class Observable(ABC):
    """One or more time averages. The tolerance is for the series called `name`."""

    model: Model
    rtol: float
    atol: float

    name = ""
    vectors = 0
    """The tangent vectors that it needs."""
    builds_up = True
    """Whether a slow mode magnifies the step's bias, as it does in a variance."""
    unit = 0.0
    """Rounding is relative to this, beside the values themselves."""

    @property
    @abstractmethod
    def longest_step(self) -> float:
        """The first step to try, in time constants."""

    @property
    @abstractmethod
    def accuracy(self) -> float:
        """The relative accuracy that the stepper's arithmetic has to serve."""

    @property
    @abstractmethod
    def negligible(self) -> dict[str, float]:
        """For each series, a change that is too small to matter."""

    @abstractmethod
    def estimator(self, means: Means) -> Estimator:
        """Return the function that gives the series, having fitted it to `means`."""

    @abstractmethod
    def evident_bias(self, means: Means, dt: float) -> dict[str, float]:
        """Return a bias from the step that a twin at half the step might share."""

    @abstractmethod
    def unseen(self, means: Means, duration: float) -> dict[str, Any]:
        """Return an error that the scatter of a run so long might not show."""

    def tolerance(self, value: Any) -> Any:
        """Return the error that is good enough for this value."""
        return self.atol + self.rtol * np.abs(value) + 1e-150

    def allowed_bias(self, value: Estimate[Any]) -> Any:
        """Return the step's share of that, for a value that may yet be smaller."""
        size = np.maximum(np.abs(value.mean) - value.stderr, np.abs(value.mean) / 4)
        strict = replace(self, rtol=min(self.rtol, LOOSEST_RTOL))
        return BIAS_SHARE * strict.tolerance(size)

    def shortfall(self, value: Estimate[Any], bias: Any = 0, hope: float = 0) -> float:
        """Return the factor by which a run with this sampling error is too short.

        The value may turn out `hope` errors larger than it looks. If the bias leaves no
        room, only the sampling error is held to the tolerance.
        """
        size = np.abs(value.mean) + hope * np.hypot(value.stderr, bias)
        tolerance = self.tolerance(np.maximum(size, 0))
        taken = np.minimum(bias / tolerance, 1) ** 2
        error = np.minimum(value.stderr / tolerance, 1e9)
        return float(np.max(error**2 / np.where(taken < 0.9, 1 - taken, 1)))

    def controlled(self, means: Means, x: Array, seconds: float) -> Self | None:
        """Return a version with a control variate, if so many seconds can find one.

        `means` are those of a stretch that ended at x.
        """
        return None

    @property
    def probe(self) -> Probe | None:
        """What the stepper has to average for the control variate."""
        return None

    @property
    def probe_cost(self) -> float:
        """The nominal seconds that the probe adds to a chain's step."""
        return 0.0
