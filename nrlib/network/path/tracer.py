"""Take one chain along a timetable of inputs, and keep every so many of its steps."""

import itertools

import numpy as np
from numpy.typing import NDArray

from ..._checks import Array
from ..inputs.timetable import Timetable
from ..step import Stepper
from ..step.noise import bridge
from ..step.stepper import DU, Block
from .heat import Constants, Latest, add_heat, add_up

SLIVER = 1e-9
"""Inputs are read this far, in steps, to the near side of a jump."""
VALUES_AT_ONCE = 2**16


class Tracer:
    """Fills `states` and `totals` with a row every `stride` steps.

    A step that holds one of the `jumps` is taken in parts.
    """

    def __init__(
        self,
        stepper: Stepper,
        timetable: Timetable,
        jumps: list[float],
        records: int,
        stride: int,
    ) -> None:
        model = stepper.model
        self.stepper, self.timetable, self.jumps = stepper, timetable, np.array(jumps)
        self.dt, self.stride, self.taken = stepper.dt, stride, 0
        self.states, self.totals = np.empty((records, model.N)), np.empty((records, 3))
        self._rng = np.random.default_rng(stepper.noise.seed)
        self._now = Latest(*np.zeros((len(Latest._fields), model.N)))
        self._diagonal = model.W.diagonal().astype(np.float64)
        self._set_step(self.dt)
        self._begin_at(0.0)
        self._keep_now()

    def run_to(self, end: int) -> tuple[float, Array]:
        """Go on to this step. Return the time and state of the most doubtful one."""
        worst = -1.0, self.taken * self.dt, self._now.x.copy()
        while self.taken < end:
            limits = VALUES_AT_ONCE // self.states.shape[1], 128 + self.taken // 2
            steps = min(max(16, min(limits)), end - self.taken)
            times: Array = np.arange(self.taken, self.taken + steps + 1.0) * self.dt
            first, last = np.searchsorted(self.jumps, times[[0, -1]])
            if first < last:  # stop before the step that holds a jump
                steps = int(np.searchsorted(times, self.jumps[first], "right")) - 1
            normals = self.stepper.noise.draw(self.taken, max(steps, 1))
            if steps:
                kept = (
                    np.arange(self.taken + 1, self.taken + steps + 1) % self.stride == 0
                )
                found = self._smooth(times[1 : steps + 1], normals, kept)
                worst = found if found[0] > worst[0] else worst
                self.taken += steps
            else:
                self._across(times[0], times[1], normals)
                self.taken += 1
                self._keep_now()
        return worst[1:]

    def _keep_now(self) -> None:
        row, left = divmod(self.taken, self.stride)
        if not left:
            self.states[row] = self._now.x
            add_up(self._now, self._constants.coldness, self.totals[row])

    @np.errstate(divide="ignore")
    def _set_step(self, dt: float) -> None:
        self.stepper.set_step(dt)
        model, (_, b, kick) = self.stepper.model, self.stepper.scheme
        bath = model.sigma**2 / 2, 2 / model.sigma**2
        stretch = model.sigma * np.sqrt(dt) / (kick + 1e-300)
        self._constants = Constants(
            dt, 1 / model.tau, self._diagonal, *bath, b, kick, stretch
        )

    def _begin_at(self, time: float) -> None:
        """Take the target at this time, and forget how it has been changing."""
        model, now = self.timetable.at(time), self._now
        now.divergence[:] = model.divergence(self.stepper.retarget(model)[0])
        now.x[:], now.force[:] = self.stepper.x[0], self.stepper.force[0]

    def _across(self, start: float, end: float, whole: Array) -> None:
        """Take one step in parts, from jump to jump, which share out its noise."""
        jumps = self.jumps[slice(*np.searchsorted(self.jumps, [start, end]))]
        edges = np.concatenate([[start], jumps, [end]])
        left = np.exp(-2 * (end - edges[:, None]) / self.stepper.model.tau)  # variance
        shares = np.sqrt(np.diff(left, axis=0) / (1 - left[0] + 1e-300))
        parts = bridge(whole, self._rng.standard_normal(shares[:, None].shape), shares)
        for k, (early, late) in enumerate(itertools.pairwise(edges)):
            self.stepper.state[DU] = 0
            if late - early > SLIVER * self.dt:
                self._set_step(late - early)
                self._smooth(np.array([late]), parts[k : k + 1], np.zeros(1, bool))
            if k < len(jumps):
                self._begin_at(np.nextafter(late + SLIVER * self.dt, np.inf))
        self.stepper.state[DU] = 0
        self._set_step(self.dt)

    def _smooth(
        self, times: Array, normals: Array, kept: NDArray[np.bool_]
    ) -> tuple[float, float, Array]:
        """Step to these times. Return the largest correction, its time and state."""
        gains, biases = (
            self.timetable.values(name, times - SLIVER * self.dt)
            for name in ("gain", "bias")
        )
        biases = biases + np.zeros(self.stepper.model.N)
        block = Block(
            normals, gains[:, 0].copy(), biases, np.empty((3, *normals.shape))
        )
        self.stepper.take(block)
        states, row = block.samples[0, :, 0], self.taken // self.stride + 1
        self.states[row : row + kept.sum()] = states[kept]
        flips = self._rng.random(len(times)) < 0.5
        size, place = add_heat(
            self._now, self._constants, block, flips, kept, self.totals[row:]
        )
        return size, times[place], states[place].copy()
