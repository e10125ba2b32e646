"""Give the fused kernel the interface of a stepper."""

from typing import Self

import numpy as np

from ...._checks import Array
from ...._transfer import any_transfer
from ...model import Model
from ...tables import Table, tabulate
from ...weights import product
from ..base import LEAP, QUANTITIES, Schedule, Scheme, Stepper, U
from . import kernel, normals, packing, team
from .lanes import WIDTH

NEURON_WORK = 100
"""A neuron's own update takes about as long as this many packed weights."""
FAR = {"float32": 1000, "int16": 30}
"""Rounding W shifts the input in proportion to the distance from the last exact
product. That is taken anew when the state has moved this many fluctuations."""
FIRST_CALL = 128
"""The steps before the first look at that distance."""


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
        packed = packing.pack(model.W, rtol if alike else 0.0)
        self._weights, self.storage = packed.weights, packed.storage
        self.nbytes = 0 if self.storage == "float64" else packed.weights.values.nbytes
        self.row_length = packed.row_length
        rows, strips = 1 + tangent, -(-model.N // WIDTH)
        self.work = rows * (packed.work + NEURON_WORK * strips * WIDTH)
        self._team = team.Team(strips, self.work)
        exact = self.storage == "float64"
        if not exact:
            self.rescale_steps = 100  # a float32 has a far smaller range

        self._f = Table(np.empty((0, 4)), np.empty((0, 4)), 0)
        if model.transfer != "linear":
            self._f = tabulate(any_transfer(model.transfer), degree=3, tolerance=1e-10)
        self._strips = packing.zeros((rows, strips, kernel.FIELDS, WIDTH))
        self._seeds = packing.zeros((strips, normals.WORDS, WIDTH), np.int32)
        self._seeds[:, :4] = rng.integers(-(2**31), 2**31, (strips, 4, WIDTH))
        self._sent = packing.zeros(
            (2 * rows, strips * WIDTH), np.float64 if exact else np.float32
        )
        self._set(kernel.ROW_SCALE, model.gain * packed.row_scale, slice(None))
        self._scheme_set: Scheme | None = None
        super().__init__(model, x0, rng, tangent)

    def _set(
        self, field: int, values: Array, rows: int | slice = 0, padding: float = 0.0
    ) -> None:
        padded = np.full(self._sent.shape[1], padding)
        padded[: len(values)] = values
        self._strips[rows, :, field] = padded.reshape(-1, WIDTH)

    def _get(self, field: int) -> Array:
        return self._strips[0, :, field].flatten()[: self.model.N]

    def restart(self, x: Array) -> None:
        """Start afresh from this state. The noise carries on."""
        super().restart(x)
        self._set(kernel.RATE, self._rate)
        self._set(kernel.CENTRE_INPUT, self.model.bias)
        if self.storage != "float64":
            self._centre_on(self._rate if self.model.form == "current" else x)

    def twin(self, dt: float) -> Self:
        """Return a copy with the same state and future noise, but this step."""
        twin = super().twin(dt)
        twin._strips, twin._seeds = map(packing.duplicate, (self._strips, self._seeds))
        return twin

    def _centre_on(self, sent: Array) -> None:
        model, self._anchor = self.model, sent.copy()
        # The neurons that pad the last strip stay at 0, and send f(0) in current form.
        idle = self._f.values[0, 0] if model.form == "current" and self._f.bits else 0.0
        self._set(kernel.CENTRE, sent, padding=idle)
        self._set(kernel.CENTRE_INPUT, model.gain * product(model.W, sent) + model.bias)

    def _follow(self) -> None:
        """Take an exact product if the neurons have settled far from the last one."""
        model, x = self.model, self.x
        sent = self._get(kernel.RATE) if model.form == "current" else x
        noise = model.sigma * np.sqrt(model.tau)
        motion = np.maximum(np.abs(self._state[U, 0] - x), noise)
        if self.storage == "int16":  # its neurons are alike, so judge them together
            motion = np.sqrt(np.mean(motion**2))
        if (np.abs(sent - self._anchor) > FAR[self.storage] * motion).any():
            self._centre_on(sent)

    def _steps_at_once(self) -> int:
        """Return often during a transient, so that `_follow` ends when that does."""
        steps = super()._steps_at_once()
        if self.storage == "float64":
            return steps
        return min(steps, max(FIRST_CALL, int(self.time / self.dt / 2)))

    def _zero_sums(self, batches: int) -> Array:
        return packing.zeros((batches, QUANTITIES, self._sent.shape[1]))

    def _take(self, scheme: Scheme, schedule: Schedule, sums: Array) -> None:
        model, (rows, strips) = self.model, self._strips.shape[:2]
        if self.storage != "float64":
            self._follow()
        if scheme is not self._scheme_set:
            fields = kernel.A, kernel.B, kernel.KICK, kernel.FADE
            for field, values in zip(fields, scheme, strict=True):
                self._set(field, values, slice(None))
            self._scheme_set = scheme
        padded = np.zeros((3, rows, strips * WIDTH))
        padded[..., : model.N], self._state = self._state, padded[..., : model.N]
        in_strips = padded.reshape(3, rows, strips, WIDTH).transpose(1, 2, 0, 3)
        self._strips[:, :, :3] = in_strips
        current, leap = model.form == "current", LEAP * model.span
        job = kernel.Job(self._weights, self._f, current, leap, self._sent, schedule)
        self._team.share(job, self._strips, self._seeds, sums)
        in_strips[:] = self._strips[:, :, :3]
