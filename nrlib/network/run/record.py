"""Record a path, and run it again at a shorter step if it turns out to need one."""

from dataclasses import dataclass

import numpy as np

from ..._checks import Array
from ..._progress import Progress
from ..heat import Trace
from ..steppers import PlainStepper
from ..steppers.tracer import Tracer
from ..survey import Survey
from ..timetable import Timetable
from . import path
from .divergence import blame, ceiling, refuse_runaway, runaway

REFINEMENTS = 1, 4, 16, 64
"""A path that the usual step does not suit cuts each step into so many."""
SLACK = 8
"""It does so when its error is this many times that allowed for the usual step."""
GROSS_ERROR = 0.1
"""A step of the user's own is questioned if it gets a motion or an input this wrong."""
VALUES_AT_ONCE = 2**14


class Record:
    """A path at each recorded time. All but the `states` are means over the neurons."""

    def __init__(self, tracer: Tracer, records: int) -> None:
        self.dt, self.converged, self._sigma = tracer.dt, True, tracer.model.sigma
        self.states = np.empty((records, tracer.model.N))
        self.flow, self.heat, self.entropy = np.empty((3, records))
        self.busiest = 0.0, tracer.x  # the time and state of the largest late drift
        self._kept, self._largest = 0, -1.0

    @np.errstate(all="ignore")
    def keep(self, trace: Trace, steps: slice, times: Array) -> None:
        """Add these steps of a trace."""
        heat, square = trace.heat[steps], trace.force[steps] ** 2
        new = slice(self._kept, self._kept + len(heat))
        divergence = trace.divergence[steps].mean(axis=1)
        self.states[new], self.heat[new] = trace.x[steps], heat.mean(axis=1)
        self.flow[new] = self._over_temperature(square) + divergence
        self.entropy[new] = self._over_temperature(heat)

        sizes = square.max(axis=1)
        sizes[: max(0, len(self.flow) // 2 - self._kept)] = -1
        if sizes.max(initial=-1) > self._largest:
            k = sizes.argmax()
            self.busiest = times[steps][k], self.states[new][k]
            self._largest = sizes[k]
        self._kept = new.stop

    def _over_temperature(self, heat: Array) -> Array:
        if self._sigma.all():
            return np.einsum("ti,i", heat, 2 / self._sigma**2 / len(self._sigma))
        return np.where(heat == 0, 0, 2 * heat / self._sigma**2).mean(axis=1)


@dataclass(frozen=True)
class Recorder:
    """Keeps `records` states, `stride` of the `usual` stepper's steps apart."""

    usual: PlainStepper
    timetable: Timetable
    survey: Survey
    records: int
    stride: int
    progress: Progress

    def as_given(self) -> Record:
        """Record with the usual step, and look only for gross errors."""
        tracer, record = self._record(1)
        if record is None:
            raise blame(tracer)
        errors = [self.survey.roughness * tracer.dt**2]
        for time, x in [(0.0, tracer.x0), record.busiest] * (self.records > 1):
            model, stepper = self.timetable.at(time), self.usual
            if self.timetable.functions:
                stepper = PlainStepper(model, x, np.random.default_rng(0))
            errors.append(path.motion_error(stepper, x, tracer.dt))
        record.converged = bool(max(errors) <= GROSS_ERROR)
        return record

    def refined(self, pilots: path.Pilots) -> Record:
        """Record with the longest step that suits this path, if there is one."""
        if self.records == 1:
            return self.as_given()
        doubts = [(0.0, self.usual.x0)]
        duration = (self.records - 1) * self.stride * self.usual.dt

        def suits(time: float, x: Array, step: float) -> bool:
            return bool(path.path_excess(pilots.at(time), x, step, duration) <= SLACK)

        for parts in REFINEMENTS:
            step, last = self.usual.dt / parts, parts == REFINEMENTS[-1]
            promising = all(suits(*doubt, step) for doubt in doubts)
            if not (promising or last):
                continue
            record = None  # free the last one first
            tracer, record = self._record(parts)
            if record is None:
                refuse_runaway(tracer)
                continue
            record.converged = promising and suits(*record.busiest, step)
            if record.converged or last:
                return record
            doubts.append((record.busiest[0], record.busiest[1].copy()))
        # It overflowed on the same noise, even at the shortest step.
        raise runaway(tracer, tracer.time)

    def _record(self, parts: int) -> tuple[Tracer, Record | None]:
        """Cut each step into `parts`. There is no record if the run overflows."""
        tracer = Tracer(self.usual, parts, self.timetable, self.survey.jumps)
        record, stride = Record(tracer, self.records), self.stride * parts
        record.keep(tracer.now, slice(None), np.zeros(1))
        total, limit = (self.records - 1) * stride, ceiling(tracer)
        block = max(16, VALUES_AT_ONCE // max(tracer.model.N, 8))
        tracer.report = self.progress
        self.progress.expect(total * tracer.dt)
        while (done := tracer.taken) < total:
            trace = tracer.trace(min(block, total - done))
            bounded = np.abs(trace.x[-1]).max() < limit
            if not (bounded and np.isfinite(trace.force[-1]).all()):
                return tracer, None
            times = np.linspace((done + 1) * tracer.dt, tracer.time, len(trace.x))
            record.keep(trace, slice((-done - 1) % stride, None, stride), times)
        return tracer, record
