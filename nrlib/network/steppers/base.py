"""What the steppers share: the state, the clock, and the averages that they return."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..._checks import Array
from ..model import Model

CHUNK = 1_500_000_000
"""Work, in packed weights, between returns to Python: some tens of milliseconds."""
LEAP = 0.9
"""A neuron leaps if its f crosses this share of its whole range in one step."""

# state[field, row, neuron] holds x, the target u and the last change in u. Row 0 is the
# network, and row 1, if it is there, a tangent vector.
X, U, DU = range(3)
# sums[batch, quantity, neuron], where the pull is u - x. The last is no sum.
QUANTITIES = 9
SUM_X, SUM_XX, SUM_PULL, SUM_PULL_PULL, SUM_X_PULL = range(5)
SUM_SLOPE, SUM_BEND, SUM_LEAPS, LAST_X = range(5, QUANTITIES)


@dataclass(frozen=True)
class Means:
    """Averages over each batch of steps, as arrays of (batch, neuron)."""

    x: Array
    square: Array
    force: Array  # the drift F
    force_square: Array
    x_force: Array
    slope: Array  # of f
    bend: Array  # the product of successive changes in u
    rise: Array  # dx/dt
    square_rise: Array  # d(x^2 / 2)/dt
    leaps: Array  # in a unit of time. No columns without a tangent vector.
    growth: Array  # d ln|v|/dt, with a column for each component that v has

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, batches: slice) -> "Means":
        return Means(*(values[batches] for values in vars(self).values()))


class Scheme(NamedTuple):
    """Each neuron's coefficients for a step h, with z = h / tau."""

    a: Array  # 1 - exp(-z), the weight of u
    b: Array  # 1 - a / z, the weight of a change in u
    kick: Array  # the standard deviation of the noise in one substep
    fade: Array  # what is left of it after the next


class Schedule(NamedTuple):
    """Which steps a kernel is to take, and how to add them up."""

    steps: int
    earlier_steps: int  # of the first batch, taken before
    batch_steps: int
    every: int
    substeps: int


class Stepper(ABC):
    """A network on its way, with its noise, and optionally a tangent vector.

    `time` is the time since the last restart. `report` is told of each stretch of time
    as it is covered.
    """

    storage = "float64"
    """The type in which W is held."""
    work: int
    """The cost of a step, in packed weights. A core takes about 40 a nanosecond."""
    nbytes: int
    """The memory in its own copy of W, if it has one."""
    rescale_steps = 1000
    """A tangent vector stays far from overflow for this many resolved steps."""

    def __init__(
        self, model: Model, x0: Array, rng: np.random.Generator, tangent: bool
    ) -> None:
        self.model, self.x0, self.rng = model, x0, rng
        self.report: Callable[[float], None] = lambda time: None
        self.tangent, self.dt = tangent, 1.0
        self._schemes: dict[tuple[float, int], Scheme] = {}  # shared with twins
        self.restart(x0)

    @abstractmethod
    def _take(self, scheme: Scheme, schedule: Schedule, sums: Array) -> None:
        """Update `_state` by the scheduled steps, and add to `sums`."""

    def _zero_sums(self, batches: int) -> Array:
        return np.zeros((batches, QUANTITIES, self.model.N))

    @property
    def x(self) -> Array:
        """The state of each neuron."""
        return self._state[X, 0].copy()

    @property
    def force(self) -> Array:
        """The drift F of each neuron."""
        return (self._state[U, 0] - self._state[X, 0]) / self.model.tau

    def restart(self, x: Array) -> None:
        """Start afresh from this state. The noise carries on."""
        model, self.time = self.model, 0.0
        u, self._rate, slope = model.respond(x)
        self._state = np.zeros((3, 1 + self.tangent, model.N))
        self._state[X, 0], self._state[U, 0] = x, u
        if self.tangent:
            self._state[X, 1] = v = self.rng.standard_normal(model.N)
            self._state[U, 1] = v + model.tau * model.tangent(slope, v)
            self._rescale()

    def set_step(self, dt: float) -> None:
        """Use this step from now on."""
        self._state[DU] *= dt / self.dt
        self.dt = dt

    def twin(self, dt: float) -> Self:
        """Return a copy with the same state and future noise, but this step."""
        twin = copy.copy(self)
        twin.report = lambda time: None
        twin._state, twin._rate = self._state.copy(), self._rate.copy()
        twin.set_step(dt)
        return twin

    @np.errstate(all="ignore")  # callers look for overflow in the result
    def advance(
        self, steps: int, batches: int = 1, *, substeps: int = 1, every: int = 1
    ) -> Means:
        """Take `batches` times `steps` steps, and average each batch.

        With `substeps`, a step's noise is that of so many shorter steps: 0 is none.
        Only each `every`-th step enters the averages; `steps` is a multiple of that.
        """
        first_x, scheme, sums = self.x, self.scheme(substeps), self._zero_sums(batches)
        components = self.model.component.max() + 1 if self.tangent else 0
        growth = np.zeros((batches, components))
        done, total = 0, steps * batches
        while done < total:
            count = min(self._steps_at_once(), total - done)
            if self.tangent:
                count = min(count, self._steps_to_rescale(), steps - done % steps)
            touched = sums[done // steps : (done + count - 1) // steps + 1]
            self._take(
                scheme, Schedule(count, done % steps, steps, every, substeps), touched
            )
            if self.tangent:
                growth[done // steps] += self._rescale()
            done += count
            self.time += count * self.dt
            self.report(count * self.dt)
        return self._means(sums, growth, first_x, steps, every)

    def scheme(self, substeps: int = 1) -> Scheme:
        """Return the coefficients of the present step."""
        key = self.dt, max(substeps, 1)
        if key not in self._schemes:
            sigma, tau = self.model.sigma, self.model.tau
            z, part = self.dt / tau, self.dt / key[1] / tau
            a, kick = -np.expm1(-z), sigma * np.sqrt(-np.expm1(-2 * part) * tau / 2)
            self._schemes[key] = Scheme(a, 1 - a / z, kick, np.exp(-part))
        return self._schemes[key]

    def _steps_at_once(self) -> int:
        return max(8, CHUNK // self.work)

    def _steps_to_rescale(self) -> int:
        leak = max(1.0, self.dt / self.model.tau.min() / 0.1)
        return max(1, int(self.rescale_steps / leak))

    def _rescale(self) -> Array:
        """Give the tangent vector length 1 on each component. Return ln of the old."""
        component = self.model.component
        length = np.sqrt(np.bincount(component, self._state[X, 1] ** 2))
        self._state[:, 1] /= length[component]
        return np.log(length)

    def _means(
        self, sums: Array, growth: Array, first_x: Array, steps: int, every: int
    ) -> Means:
        duration, rate = steps * self.dt, 1 / self.model.tau
        sums[:, :SUM_LEAPS] *= every / steps
        total = sums[..., : len(rate)].swapaxes(0, 1)
        if (rate != 1).any():
            total[SUM_PULL:SUM_SLOPE] *= rate
            total[SUM_PULL_PULL] *= rate
        before = np.concatenate([first_x[None], total[LAST_X, :-1]])
        rise = total[LAST_X] - before
        rise *= 1 / duration
        middle = np.add(before, total[LAST_X], out=before)
        middle *= 0.5
        return Means(
            x=total[SUM_X],
            square=total[SUM_XX],
            force=total[SUM_PULL],
            force_square=total[SUM_PULL_PULL],
            x_force=total[SUM_X_PULL],
            slope=total[SUM_SLOPE],
            bend=total[SUM_BEND],
            rise=rise,
            square_rise=np.multiply(rise, middle, out=middle),
            leaps=total[SUM_LEAPS, :, : None if self.tangent else 0] * every / duration,
            growth=growth / duration,
        )
