"""The plain stepper along one path: its inputs may change, and every step is kept."""

import numpy as np

from ..._checks import Array
from ..heat import Step, Trace, add_heat
from ..timetable import Timetable
from .base import DU, EACH_ROW, SUM_PULL_PULL, Schedule, U, scheme_for
from .plain import Inputs, PlainStepper
from .refined import RefinedStepper

SLIVER = 1e-9
"""Inputs are read this far, in steps, to the near side of a jump."""


class Tracer(RefinedStepper):
    """Follows a `timetable`, and ends a step early at each of its `jumps`."""

    def __init__(
        self, usual: PlainStepper, parts: int, timetable: Timetable, jumps: list[float]
    ) -> None:
        super().__init__(usual, parts)
        self.timetable, self.jumps, self.taken = timetable, np.array(jumps), 0
        self._diagonal = self.model.W.diagonal().astype(np.float64)
        self.now = Trace(*np.zeros((len(Trace._fields), 1, self.model.N)))
        self._begin_at(0.0)

    @np.errstate(all="ignore")  # the caller looks for overflow in the result
    def trace(self, steps: int) -> Trace:
        """Take so many steps, or stop just before or after one that holds a jump."""
        times: Array = np.arange(self.taken, self.taken + steps + 1.0) * self.dt
        first, last = np.searchsorted(self.jumps, times[[0, -1]])
        if first < last:
            steps = int(np.searchsorted(times, self.jumps[first], "right")) - 1
        normals = self.normals(max(steps, 1))
        if steps:
            trace = self._smooth(times[1 : steps + 1], self.dt, normals)
        else:
            trace = self._across(times[0], times[1], normals)
        self.taken += len(trace.x)
        self.time = self.taken * self.dt
        self.report(len(trace.x) * self.dt)
        return trace

    def _inputs(self, steps: int) -> Inputs:
        return self._inputs_at(self.time + np.arange(1, steps + 1) * self.dt)

    def _inputs_at(self, times: Array) -> Inputs:
        gains, biases = (self.timetable.values(k, times) for k in ("gain", "bias"))
        return Inputs(gains[:, 0].copy(), biases + np.zeros(self.model.N))

    def _begin_at(self, time: float) -> None:
        """Take the target at this time, and forget how it has been changing."""
        model, x = self.timetable.at(time), self.x
        u, _, slope = model.respond(x)
        self._state[U, 0], self._state[DU] = u, 0
        force, divergence = (u - x) / model.tau, model.divergence(slope)
        self.now = self.now._replace(
            x=x[None], force=force[None], divergence=divergence[None]
        )

    def _across(self, start: float, end: float, normals: Array) -> Trace:
        """Take one step in parts, from jump to jump, which share out its noise."""
        jumps = self.jumps[slice(*np.searchsorted(self.jumps, [start, end]))]
        edges = np.concatenate([[start], jumps, [end]])
        left = np.exp(-2 * (end - edges[:, None]) / self.model.tau)  # of a variance
        shares = np.sqrt(np.diff(left, axis=0) / (1 - left[0] + 1e-300))
        parts = self._bridge(normals, shares)
        for k, length in enumerate(np.diff(edges)):
            self._state[DU] = 0
            if length > SLIVER * self.dt:
                self._smooth(edges[k + 1 : k + 2], length, parts[:, k])
            if k < len(jumps):
                self._begin_at(np.nextafter(jumps[k] + SLIVER * self.dt, np.inf))
        self._state[DU] = 0
        return self.now

    def _smooth(self, times: Array, dt: float, normals: Array) -> Trace:
        """Take steps of length `dt` to these times."""
        model, steps = self.model, len(times)
        inputs = self._inputs_at(times - SLIVER * self.dt)
        scheme = self.scheme() if dt == self.dt else scheme_for(model, dt)
        samples, kicks = np.empty((3, steps, model.N)), scheme.kick * normals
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
        stretch = model.sigma * np.sqrt(dt) / (scheme.kick + 1e-300)
        step = Step(
            dt, model.tau, model.sigma**2 / 2, scheme.b, scheme.kick**2, stretch
        )
        add_heat(Trace(*rows), step, self._detail.random(steps) < 0.5)
        self.now = Trace(*rows[:, -1:])
        return new
