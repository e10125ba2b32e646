"""Look along a timetable before a run, for its jumps and for how fast it changes."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._checks import Array, repeatable
from .timetable import Timetable, inputs_of

SPACING, CLOSER_LOOKS = 0.0125, 2
"""The time constants between looks. Up to twice, they come ten times as closely."""
UNRESOLVED = 0.004
"""That happens if a step as long as their spacing would err by this much."""
WINDOW = 1.0
"""Errors are added up over a time constant, or a mere corner would set the step."""
JITTER, GOLDEN = 0.6, (5**0.5 - 1) / 2
"""The looks are uneven, so that no periodic input can hide between them."""
MOST_IN_A_CELL, SLIVER = 12, 1e-6
"""The rounds of search between two looks, and the share of a cell that a jump takes."""
VALUES_AT_ONCE = 2**16


class Survey(NamedTuple):
    """What a look along the whole run has found."""

    jumps: list[float]  # the last time before each, in order
    roughness: float  # a step h errs by this times h^2, relative to the input's effect
    extremes: list[float]  # the times of the largest gain, and of the extreme biases


def survey(timetable: Timetable, step: float) -> Survey:
    """Look along each function, at least as closely as this step would."""
    found = []
    for name in timetable.functions if timetable.duration else ():
        times = np.linspace(0, timetable.duration, 17)
        repeatable(name, times, *(timetable.values(name, times) for _ in range(2)))
        spacing = min(step, SPACING * timetable.model.tau.min(), timetable.duration / 4)
        for closer in range(CLOSER_LOOKS + 1):
            one = _look(timetable, name, spacing / 10**closer)
            if one.roughness * (spacing / 10**closer) ** 2 <= UNRESOLVED:
                break
        found.append(one)
    extremes = sorted(time for one in found for time in one.extremes) or [0.0]
    distinct = {inputs_of(timetable.at(time)): time for time in extremes}
    return Survey(
        sorted({time for one in found for time in one.jumps}),
        max((one.roughness for one in found), default=0.0),
        list(distinct.values()),
    )


def _look(timetable: Timetable, name: str, spacing: float) -> Survey:
    model, cells = timetable.model, math.ceil(timetable.duration / spacing)
    spacing, width = timetable.duration / cells, model.N if name == "bias" else 1
    window = min(math.ceil(WINDOW * model.tau.min() / spacing), 1000)
    chunk = window * max(1, VALUES_AT_ONCE // (window * width))
    jumps, levels, bend, effect = [], [], 0.0, 0.0
    for first in range(0, cells, chunk):
        # Take one cell more on each side, to compare the outer ones with.
        looks = np.arange(max(first - 1, 0), min(first + chunk + 1, cells) + 1)
        shifts = JITTER * (looks * GOLDEN % 1 - 0.5) * (looks % cells > 0)
        values = timetable.values(name, times := (looks + shifts) * spacing)
        level = np.abs(values[:, 0]) if name == "gain" else values.mean(axis=1)
        levels += [(level[k], times[k]) for k in (level.argmin(), level.argmax())]

        rounding = 1e-12 * np.abs(values).max() / spacing
        changes, widths = np.diff(values, axis=0), np.diff(times)[:, None]
        bends = _bends(changes / widths, np.inf)
        least = np.abs(changes / widths).max(axis=1) / 4 + rounding
        odd = np.flatnonzero(
            (np.maximum(bends[:-1], bends[1:]) > least) & changes.any(1)
        )
        found, changes = _take_out_jumps(timetable, name, times, changes, odd)
        jumps += found

        # Any jump that was missed is left as a sharp bend.
        bends = _bends(changes / widths, 0)
        bends[bends < rounding] = 0
        starts = np.arange(0, len(values), window)
        bend = max(bend, np.add.reduceat(bends, starts).max())
        # An input's effect is its swing, for as long as that lasts.
        middles = (
            np.add.reduceat(values, starts) / np.diff([*starts, len(values)])[:, None]
        )
        swings = np.abs(values - middles[np.arange(len(values)) // window])
        effect = max(effect, 2 * spacing * np.add.reduceat(swings, starts).max())
    if model.form == "rate" and model.span < np.inf:
        effect = min(effect, window * spacing)  # f itself changes over a range of 1
    extremes = [max(levels)[1]] + [min(levels)[1]] * (name == "bias")
    return Survey(jumps, bend / 12 / effect if bend and effect else 0.0, extremes)


def _take_out_jumps(
    timetable: Timetable, name: str, times: Array, changes: Array, cells: Any
) -> tuple[list[float], Array]:
    """Return the jumps in these cells, and each cell's change without them."""
    spans = cells, times[cells], times[cells + 1]
    jumps: list[float] = []
    sliver = SLIVER * (times[1] - times[0])
    for _ in range(MOST_IN_A_CELL):
        cell, early, jump, late = _bisect(timetable, name, *spans)
        if not len(cell):
            break
        jumps += jump.tolist()
        before, after = np.maximum(jump - sliver, 0), jump + sliver
        sizes = timetable.values(name, after) - timetable.values(name, before)
        changes = changes + 0 * sizes[0]  # either may have one value for all neurons
        np.subtract.at(changes, cell, sizes)
        spans = np.tile(cell, 2), np.append(early, after), np.append(before, late)
    return jumps, changes


def _bends(slopes: Array, at_ends: float) -> Array:
    """Return the largest change of slope at each look."""
    return np.pad(
        np.abs(np.diff(slopes, axis=0)).max(axis=1), 1, constant_values=at_ends
    )


def _bisect(
    timetable: Timetable, name: str, cells: Any, starts: Array, ends: Array
) -> tuple[Any, Array, Array, Array]:
    """Keep the spans that hold a jump: their cell, start, jump and end."""
    kept = np.flatnonzero(starts < ends)
    early, late = starts[kept], ends[kept]
    before, after = (timetable.values(name, times) for times in (early, late))
    whole = np.abs(after - before).max(axis=1)
    whole[whole <= 1e-12 * np.abs(before).max(axis=1)] = np.inf
    for _ in range(55):
        if not len(kept):
            break
        middle = (early + late) / 2
        value = timetable.values(name, middle)
        first, second = (np.abs(value - end).max(axis=1) for end in (before, after))
        left = first > second
        early, late = np.where(left, early, middle), np.where(left, middle, late)
        before = np.where(left[:, None], before, value)
        after = np.where(left[:, None], value, after)
        # A smooth change shrinks with its span, and a jump does not.
        stays = np.maximum(first, second) >= whole / 5
        rows = kept, early, late, before, after, whole
        kept, early, late, before, after, whole = (row[stays] for row in rows)
    return cells[kept], starts[kept], early, ends[kept]
