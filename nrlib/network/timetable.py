"""A gain and a bias that change with time: their values, jumps and pace."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, at_time
from .inputs import checked_gain, per_neuron
from .matrices import LARGEST
from .model import Model

Gain = float | Callable[[float], float]
Bias = ArrayLike | Callable[[float], ArrayLike]

SPACING = 0.0125
"""A function is looked at this often, in time constants, and at least once a step."""
WINDOW = 80
"""Its curvature is averaged over so many looks, or a mere corner would set the step."""
VALUES_AT_ONCE = 2**16


class Survey(NamedTuple):
    """What a look along the whole run has found."""

    jumps: Array  # the last time before each
    roughness: float  # a step h errs by this times h^2, relative to the changes
    extremes: list[float]  # the times of the largest gain, and of the extreme biases


def inputs_of(model: Model) -> tuple[float, bytes]:
    """Return what can differ between the models of one timetable."""
    return model.gain, model.bias.tobytes()


class Timetable:
    """The `model` at each time, up to `duration`. Then it stays as it is."""

    def __init__(self, model: Model, gain: Gain, bias: Bias, duration: float) -> None:
        self.model, self.duration = model, duration
        given = {"gain": gain, "bias": bias}
        self.functions: dict[str, Any] = {k: f for k, f in given.items() if callable(f)}

    def values(self, name: str, times: Array) -> Array:
        """Return an array of (time, neuron). Where nothing varies, an axis is short."""
        if name not in self.functions:
            return np.array(getattr(self.model, name), ndmin=2)
        rows = [self._value(name, t) for t in np.minimum(times, self.duration).tolist()]
        if all(isinstance(row, float) for row in rows):
            return np.array(rows)[:, None]
        return np.array([np.broadcast_to(row, self.model.N) for row in rows])

    def at(self, time: float) -> Model:
        """Return the model that stays as it is at this time."""
        if not self.functions:
            return self.model
        gain, bias = (self.values(k, np.array([time]))[0] for k in ("gain", "bias"))
        return replace(self.model, gain=gain.item(), bias=np.full(self.model.N, bias))

    def survey(self, step: float) -> Survey:
        """Look along each function, at least as closely as this step would."""
        jumps: list[float] = []
        extremes: list[float] = []
        roughness = 0.0
        spacing = min(step, SPACING * self.model.tau.min())
        for name in self.functions if self.duration else ():
            found = self._survey(name, max(2, math.ceil(self.duration / spacing)))
            jumps, extremes = [*jumps, *found.jumps], extremes + found.extremes
            roughness = max(roughness, found.roughness)
        distinct = {
            inputs_of(self.at(time)): time for time in sorted(extremes) or [0.0]
        }
        return Survey(np.unique(jumps), roughness, list(distinct.values()))

    def _value(self, name: str, time: float) -> Any:
        value = self.functions[name](time)
        if isinstance(value, float | int) and abs(value) <= LARGEST:
            return float(value)
        if name == "gain":
            return checked_gain(at_time(name, time), value)
        return per_neuron(at_time(name, time), value, self.model.N, self.model.labels)

    def _survey(self, name: str, cells: int) -> Survey:
        spacing, N = self.duration / cells, self.model.N if name == "bias" else 1
        chunk = WINDOW * max(1, VALUES_AT_ONCE // (WINDOW * N))
        jumps, levels, bend, low, high = [], [], 0.0, np.inf, -np.inf
        for first in range(0, cells, chunk):
            # Take one cell more on each side, to compare the outer ones with.
            looks = np.arange(max(first - 1, 0), min(first + chunk + 1, cells) + 1)
            values = self.values(name, times := looks / cells * self.duration)
            low = np.minimum(low, values.min(axis=0))
            high = np.maximum(high, values.max(axis=0))
            level = np.abs(values[:, 0]) if name == "gain" else values.mean(axis=1)
            levels += [(level[k], times[k]) for k in (level.argmin(), level.argmax())]

            changes = np.abs(np.diff(values, axis=0)).max(axis=1)
            around = np.pad(changes, 1)
            rounding = 1e-12 * np.abs(values).max()
            sudden = changes > 2 * np.minimum(around[:-2], around[2:]) + rounding
            bends = np.abs(np.diff(values, 2, axis=0)).max(axis=1)
            for k in np.flatnonzero(sudden):
                if (jump := self._jump(name, times[k], times[k + 1])) is not None:
                    jumps.append(jump)
                    bends[max(k - 1, 0) : k + 1] = 0
            sums = np.add.reduceat(bends, np.arange(0, len(bends), WINDOW))
            bend = max(bend, sums.max() / min(WINDOW, cells))
        scale = float(np.max(high - low))
        if self.model.form == "rate" and self.model.span < np.inf:
            scale = min(scale, 1)  # f itself changes over this range
        roughness = bend / spacing**2 / 12 / scale if scale > rounding else 0.0
        extremes = [max(levels)[1]] + [min(levels)[1]] * (name == "bias")
        return Survey(np.array(jumps), roughness, extremes)

    def _jump(self, name: str, early: float, late: float) -> float | None:
        """Find the last time before a jump by bisection, or None if there is none."""
        whole = 0.0
        for _ in range(60):
            if not early < (middle := (early + late) / 2) < late:
                break
            values = self.values(name, np.array([early, middle, late]))
            first, second = np.abs(np.diff(values, axis=0)).max(axis=1)
            whole = whole or first + second
            if max(first, second) < whole / 5:
                return None
            early, late = (early, middle) if first > second else (middle, late)
        return early
