"""The plain stepper along one path: its inputs may change, and every step is kept."""

import numpy as np

from ..._checks import Array
from ..heat import Step, Trace, add_heat
from ..timetable import Timetable
from .base import DU, EACH_ROW, SUM_PULL_PULL, Schedule, U, scheme_for
from .plain import Inputs, PlainStepper
from .refined import RefinedStepper

SLIVER = 1e-9
"""A jump this close to the end of a step, in steps, is on it."""


class Tracer(RefinedStepper):
    """Follows a `timetable`, and ends a step early at each of its `jumps`."""

    def __init__(
        self, usual: PlainStepper, parts: int, timetable: Timetable, jumps: Array
    ) -> None:
        super().__init__(usual, parts)
        self.timetable, self.jumps, self.taken = timetable, jumps, 0
        self._diagonal = self.model.W.diagonal().astype(np.float64)
        self._begin_at(0.0, np.zeros(self.model.N))

    @np.errstate(all="ignore")  # the caller looks for overflow in the result
    def trace(self, steps: int) -> Trace:
        """Take so many steps, or stop just before or after one that holds a jump."""
        times: Array = np.arange(self.taken, self.taken + steps + 1.0) * self.dt
        first, last = np.searchsorted(self.jumps, times[[0, -1]])
        if first < last:
            steps = int(np.searchsorted(times, self.jumps[first], "right")) - 1
        noise = self.scheme().kick * self.normals(max(steps, 1))
        if steps:
            trace = self._smooth(times[1 : steps + 1], self.dt, noise)
        else:
            trace = self._across(times[0], times[1], noise)
        self.taken += len(trace.x)
        self.time = self.taken * self.dt
        self.report(len(trace.x) * self.dt)
        return trace

    def _inputs(self, steps: int) -> Inputs:
        return self._inputs_at(self.time + np.arange(1, steps + 1) * self.dt)

    def _inputs_at(self, times: Array) -> Inputs:
        gains, biases = (self.timetable.values(k, times) for k in ("gain", "bias"))
        return Inputs(gains[:, 0].copy(), biases + np.zeros(self.model.N))

    def _begin_at(self, time: float, heat: Array) -> None:
        """Take the target at this time, and forget how it has been changing."""
        model, x = self.timetable.at(time), self.x
        u, _, slope = model.respond(x)
        self._state[U, 0], self._state[DU] = u, 0
        values = x, (u - x) / model.tau, model.divergence(slope), heat, 0 * x, 0 * x
        self.now = Trace(*(value[None] for value in values))

    def _across(self, start: float, end: float, noise: Array) -> Trace:
        """Take one step in parts, from jump to jump. The longest gets all the noise."""
        jumps = self.jumps[slice(*np.searchsorted(self.jumps, [start, end]))]
        edges = np.concatenate([[start], jumps, [end]])
        lengths = np.diff(edges)
        for k, length in enumerate(lengths):
            self._state[DU] = 0
            if length > SLIVER * self.dt:
                own = noise if k == lengths.argmax() else None
                self._smooth(edges[k + 1 : k + 2], length, own)
            if k < len(jumps):
                self._begin_at(min(jumps[k] + SLIVER * self.dt, end), self.now.heat[0])
        self._state[DU] = 0
        return self.now

    def _smooth(self, times: Array, dt: float, noise: Array | None) -> Trace:
        """Take steps of length `dt` to these times, each with a whole step's noise."""
        model, steps, inputs = self.model, len(times), self._inputs_at(times)
        scheme = self.scheme() if dt == self.dt else scheme_for(model, dt)
        samples = np.empty((3, steps, model.N))
        kicks = np.zeros((steps, model.N)) if noise is None else noise
        sums = self._zeros(1, SUM_PULL_PULL + EACH_ROW)
        schedule = Schedule(steps, 0, steps, steps, 1)
        self._run(inputs, scheme, schedule, kicks, sums, samples)

        rows = np.empty((len(Trace._fields), 1 + steps, model.N))
        rows[:, :1], new, (x, pull, slope) = self.now, Trace(*rows[:, 1:]), samples
        new.x[:], new.noise[:], new.divergence[:] = x, kicks, -1 / model.tau
        np.divide(pull, model.tau, out=new.force)
        if self._diagonal.any():
            new.divergence[:] += (
                inputs.gains[:, None] * self._diagonal / model.tau * slope
            )
        size = self.scheme().kick
        stretch = model.sigma * np.sqrt(self.dt) / (size + 1e-300) * (noise is not None)
        step = Step(dt, model.tau, model.sigma**2 / 2, scheme.b, size**2, stretch)
        add_heat(Trace(*rows), step, (-1.0) ** self.taken)
        self.now = Trace(*rows[:, -1:])
        return new
