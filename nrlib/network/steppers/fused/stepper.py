"""Give the fused kernel the interface of a stepper."""

from typing import Any, Self

import numpy as np

from ...._checks import Array
from ...._transfer import any_transfer
from ...model import Model
from ...tables import Table, tabulate
from ...weights import product
from ..base import LEAP, Schedule, Scheme, Stepper, U, X
from . import kernel, normals, packing, strips, team
from .lanes import WIDTH
from .products import TILE

NEURON_WORK = 100
"""A neuron's own update takes about as long as this many packed weights."""
FAR = {"float32": 1000, "int16": 30}
"""Rounding W shifts the input in proportion to the distance from the last exact
product. That is taken anew when the state has moved this many fluctuations."""
LOOK_STEPS = 128
"""The fewest steps between two looks at that distance."""
TILES_STALL = 6
"""Tiles wait for main memory, so their threads have to be this much more patient."""
COPIES, FEWEST_FOR_COPIES = 4, 256
"""From this many neurons, four copies cost about as much as two."""


class FusedStepper(Stepper):
    """Holds W in the narrowest type that serves a relative accuracy of `rtol`."""

    def __init__(
        self,
        model: Model,
        x0: Array,
        rng: np.random.Generator,
        tangent: bool = False,
        rtol: float = 0.01,
    ) -> None:
        # Rounding relative to a row suits only neurons that fluctuate alike.
        alike = np.ptp(model.sigma) == np.ptp(model.tau) == 0
        self._packed = packed = packing.pack(model.W, rtol if alike else 0.0)
        self.storage, self.row_length = packed.storage, packed.row_length
        self.nbytes = 0 if self.storage == "float64" else packed.weights.values.nbytes
        self._dense = isinstance(packed.weights, packing.Dense)
        if self.storage != "float64":
            self.rescale_steps = 100  # a float32 has a far smaller range
        if self._dense and model.N >= FEWEST_FOR_COPIES and not tangent:
            self.most_copies = COPIES

        self._f = Table(np.empty((0, 4)), np.empty((0, 4)), 0)
        if model.transfer != "linear":
            self._f = tabulate(any_transfer(model.transfer), degree=3, tolerance=1e-10)
        self._count = -(-model.N // WIDTH)  # of strips
        self._seeds = self._draw_seeds(rng, 1)
        self._lay_out(model, 1 + tangent)
        super().__init__(model, x0, rng, tangent)

    def _draw_seeds(self, rng: np.random.Generator, copies: int) -> Any:
        seeds = packing.zeros((self._count, copies, normals.WORDS, WIDTH), np.int32)
        seeds[:, :, :4] = rng.integers(-(2**31), 2**31, seeds[:, :, :4].shape)
        return seeds

    def _lay_out(self, model: Model, rows: int) -> None:
        """Make room for so many rows of the state."""
        packed, count = self._packed, self._count
        readings = max(1, 0.4 * rows) if self._dense else rows
        self.work = int(readings * packed.work + rows * NEURON_WORK * count * WIDTH)
        tiled = isinstance(packed.weights, packing.Tiles)
        self._strips = packing.zeros((rows, count, strips.FIELDS, WIDTH))
        kind = np.float64 if self.storage == "float64" else np.float32
        self._sent = packing.zeros((2, rows, count * WIDTH), kind)
        work, grain = (
            (TILES_STALL * self.work, TILE // WIDTH) if tiled else (self.work, 1)
        )
        self._team = team.Team(self._sent, work, grain)
        self._set(strips.ROW_SCALE, model.gain * packed.row_scale)
        self._scheme_set: Scheme | None = None

    def _set(
        self, field: int, values: Array, row: int = 0, padding: float = 0.0
    ) -> None:
        padded = np.full(self._count * WIDTH, padding)
        padded[: len(values)] = values
        self._strips[row, :, field] = padded.reshape(-1, WIDTH)

    def restart(self, x: Array) -> None:
        """Start afresh from this state, with one copy. The noise carries on."""
        self.set_copies(1)
        super().restart(x)
        self._unchecked = 0  # steps since `_follow` looked
        self._set(strips.RATE, self._rate)
        self._set(strips.CENTRE_INPUT, self.model.bias)
        if self.storage != "float64":
            sent = self._rate if self.model.form == "current" else x
            self._anchors = sent[None].copy()
            self._centre(0)

    def set_copies(self, copies: int) -> None:
        """Go on with so many copies of the first, up to `most_copies`."""
        if copies == self.copies:
            return
        self.copies, first = copies, self._strips[0]
        self._lay_out(self.model, copies)
        self._strips[:], self._seeds = first, packing.duplicate(self._seeds[:, :1])
        if copies > 1:
            self._seeds = self._draw_seeds(self.rng, copies)
        self._state = self._state[:, :1].repeat(copies, axis=1)
        self._anchors = self._anchors[:1].repeat(copies, axis=0)

    def twin(self, dt: float) -> Self:
        """Return a copy with the same state and future noise, but this step."""
        twin = super().twin(dt)
        twin._strips, twin._seeds = map(packing.duplicate, (self._strips, self._seeds))
        return twin

    def _centre(self, row: int) -> None:
        """Make a row's anchor its centre, with an exact product."""
        model, sent = self.model, self._anchors[row]
        # The neurons that pad the last strip stay at 0, and send f(0) in current form.
        idle = self._f.values[0, 0] if model.form == "current" and self._f.bits else 0.0
        self._set(strips.CENTRE, sent, row, padding=idle)
        received = model.gain * product(model.W, sent) + model.bias
        self._set(strips.CENTRE_INPUT, received, row)

    def _follow(self) -> None:
        """Take an exact product if the neurons have settled far from the last one."""
        model, copies = self.model, self.copies
        sent = x = self._state[X, :copies]
        if model.form == "current":
            sent = self._strips[:copies, :, strips.RATE].reshape(copies, -1)
            sent = sent[:, : model.N]
        noise = model.sigma * np.sqrt(model.tau)
        motion = np.maximum(np.abs(self._state[U, :copies] - x), noise)
        if self.storage == "int16":  # its neurons are alike, so judge them together
            motion = np.sqrt(np.einsum("ci,ci", motion, motion) / motion.size)
        if (np.abs(sent - self._anchors) > FAR[self.storage] * motion).any():
            self._anchors = sent.copy()
            for row in range(copies):
                self._centre(row)

    def _steps_at_once(self) -> int:
        """Return often during a transient, so that `_follow` ends when that does."""
        steps = super()._steps_at_once()
        if self.storage == "float64":
            return steps
        return min(steps, max(LOOK_STEPS, int(self.time / self.dt / 2)))

    def _zeros(self, *shape: int) -> Array:
        return packing.zeros((*shape, self._count * WIDTH))

    def _take(
        self, scheme: Scheme, schedule: Schedule, sums: Array, samples: Array
    ) -> None:
        model, (rows, count) = self.model, self._strips.shape[:2]
        if self.storage != "float64" and self._unchecked >= LOOK_STEPS:
            self._unchecked = 0
            self._follow()
        self._unchecked += schedule.steps
        if scheme is not self._scheme_set:
            fields = strips.A, strips.B, strips.KICK, strips.FADE
            for field, values in zip(fields, scheme, strict=True):
                self._set(field, values)
            self._scheme_set = scheme
        padded = np.zeros((3, rows, count * WIDTH))
        padded[..., : model.N], self._state = self._state, padded[..., : model.N]
        in_strips = padded.reshape(3, rows, count, WIDTH).transpose(1, 2, 0, 3)
        self._strips[:, :, :3] = in_strips
        current, leap = model.form == "current", LEAP * model.span
        job = kernel.Job(
            self._packed.weights, self._f, current, leap, self._sent, schedule, samples
        )
        self._team.share(job, self._strips, self._seeds, sums)
        in_strips[:] = self._strips[:, :, :3]
