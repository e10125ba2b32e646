"""Look along a timetable before a run, for its jumps and for how fast it changes."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._checks import Array, repeatable
from .timetable import Timetable, inputs_of

SPACING, CLOSER_LOOKS = 0.0125, 2
"""The time constants between looks. Up to twice, they come ten times as closely."""
FEWEST_LOOKS, FREE_VALUES = 20_000, 2_000_000
"""Even a short run gets so many looks for brief pulses, within so many values."""
FAINT = 1e-3
"""An input that is below this share of the strongest need not be followed as well."""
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
        usual = min(step, SPACING * timetable.model.tau.min())
        width = timetable.model.N if name == "bias" else 1
        fewest = min(FEWEST_LOOKS, max(FREE_VALUES // width, 4))
        for closer in range(CLOSER_LOOKS + 1):
            spacing = min(usual / 10**closer, timetable.duration / fewest)
            one = _look(timetable, name, spacing, width, max(fewest, 1000))
            if one.roughness * spacing**2 <= UNRESOLVED:
                break
        found.append(one)
    extremes = sorted(time for one in found for time in one.extremes) or [0.0]
    distinct = {inputs_of(timetable.at(time)): time for time in extremes}
    return Survey(
        sorted({time for one in found for time in one.jumps}),
        max((one.roughness for one in found), default=0.0),
        list(distinct.values()),
    )


def _look(
    timetable: Timetable, name: str, spacing: float, width: int, longest_window: int
) -> Survey:
    """Each neuron's input is judged by its own size, or a strong one would hide it."""
    model, cells = timetable.model, math.ceil(timetable.duration / spacing)
    spacing, read = timetable.duration / cells, partial(timetable.values, name)
    window = min(math.ceil(WINDOW * model.tau.min() / spacing), longest_window)
    chunk = window * max(1, VALUES_AT_ONCE // (window * width))
    jumps, levels, bend, effect = [], [], np.zeros(1), np.zeros(1)
    for first in range(0, cells, chunk):
        # Take one cell more on each side, to compare the outer ones with.
        looks = np.arange(max(first - 1, 0), min(first + chunk + 1, cells) + 1)
        shifts = JITTER * (looks * GOLDEN % 1 - 0.5) * (looks % cells > 0)
        values = read(times := (looks + shifts) * spacing)
        level = np.abs(values[:, 0]) if name == "gain" else values.mean(axis=1)
        levels += [(level[k], times[k]) for k in (level.argmin(), level.argmax())]
        found, changes = _take_out_jumps(read, times, values)
        jumps += found

        # Any jump that was missed is left as a sharp bend.
        bends = _bends(changes / np.diff(times)[:, None], 0)
        bends[bends < 1e-12 * np.abs(values).max(axis=0) / spacing] = 0
        starts = np.arange(0, len(values), window)
        bend = np.maximum(bend, np.add.reduceat(bends, starts).max(axis=0))
        # An input's effect is its swing, for as long as that lasts.
        lengths = np.diff([*starts, len(values)])
        middles = np.add.reduceat(values, starts) / lengths[:, None]
        swings = np.add.reduceat(np.abs(values - middles.repeat(lengths, 0)), starts)
        effect = np.maximum(effect, 2 * spacing * swings.max(axis=0))
    if model.form == "rate" and model.span < np.inf:
        effect = np.minimum(effect, window * spacing * model.span / 2)  # f saturates
    roughness = np.max(bend / 12 / (effect + FAINT * effect.max() + 1e-300))
    extremes = [max(levels)[1]] + [min(levels)[1]] * (name == "bias")
    return Survey(jumps, float(roughness), extremes)


def _take_out_jumps(
    read: Callable[[Array], Array], times: Array, values: Array
) -> tuple[list[float], Array]:
    """Return the jumps between these looks, and each cell's change without them."""
    changes, widths = np.diff(values, axis=0), np.diff(times)[:, None]
    unit = np.abs(changes).mean(axis=0) + 1e-9 * np.abs(values).max(axis=0) + 1e-300
    unit += 1e-9 * unit.max()
    slopes = changes / unit / widths
    bends, least = _bends(slopes, np.inf).max(axis=1), np.abs(slopes).max(axis=1) / 4
    cells = np.flatnonzero((np.maximum(bends[:-1], bends[1:]) > least) & changes.any(1))

    spans = cells, times[cells], times[cells + 1]
    jumps: list[float] = []
    sliver = SLIVER * (times[1] - times[0])
    for _ in range(MOST_IN_A_CELL):
        cell, early, jump, late = _bisect(lambda times: read(times) / unit, *spans)
        if not len(cell):
            break
        jumps += jump.tolist()
        before, after = np.maximum(jump - sliver, 0), jump + sliver
        sizes = read(after) - read(before)
        changes = changes + 0 * sizes[0]  # either may have one value for all neurons
        np.subtract.at(changes, cell, sizes)
        spans = np.tile(cell, 2), np.append(early, after), np.append(before, late)
    return jumps, changes


def _bends(slopes: Array, at_ends: float) -> Array:
    """Return the change of each slope at each look."""
    inner = np.abs(np.diff(slopes, axis=0))
    return np.pad(inner, [(1, 1), (0, 0)], constant_values=at_ends)


def _bisect(
    read: Callable[[Array], Array], cells: Any, starts: Array, ends: Array
) -> tuple[Any, Array, Array, Array]:
    """Keep the spans that hold a jump: their cell, start, jump and end."""
    kept = np.flatnonzero(starts < ends)
    early, late = starts[kept], ends[kept]
    before, after = read(early), read(late)
    whole = np.abs(after - before).max(axis=1)
    whole[whole <= 1e-12 * np.abs(before).max(axis=1)] = np.inf
    for _ in range(55):
        if not len(kept):
            break
        middle = (early + late) / 2
        value = read(middle)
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
