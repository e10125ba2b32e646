"""Judge a step for a whole path, from its first moment on.

Two things can go wrong. The step may be too long to follow some neuron, which a few
noiseless steps reveal. Or it may add a slight damping, which builds up in a mode that
has little of its own, and which only a long trial reveals.
"""

import math

import numpy as np

from ..._checks import Array
from ..steppers import Means, Stepper, fastest
from ..survey import Survey
from ..timetable import Timetable, inputs_of
from . import rules
from .divergence import runaway_time
from .trial import in_parts, side_by_side

LONGEST_STEP = 0.05
"""In time constants. Shorter steps are 0.1 over a whole number."""
PATH_ERROR = 1e-3
"""The error allowed in a neuron's motion over a few steps, relative to the largest.
A rotation meets it at about a seventh of a radian a step."""
PROBE_STEPS = 8
POWER_BIAS = 0.0025
"""The relative bias allowed in the mean of F^2, from which the entropy flow follows."""
STILL = 1e-6
"""Motion below this share of the state is lost in the fused stepper's rounding."""
TRIAL_DURATION, TRIAL_WORK = 10, 300_000_000
"""A trial covers at least 10 time constants, and more while that takes milliseconds."""


class Pilots:
    """Steppers for trials, with a start and a noise of their own."""

    def __init__(self, timetable: Timetable) -> None:
        self._timetable = timetable
        self._last: Stepper | None = None

    def at(self, time: float) -> Stepper:
        """Return one for the model that stays as it is at this time."""
        model = self._timetable.at(time)
        if self._last is None or inputs_of(self._last.model) != inputs_of(model):
            self._last = None  # free its copy of W first
            rng = np.random.default_rng(0)
            self._last = fastest(model, rng.random(model.N), rng)
        return self._last


def usual_step(pilots: Pilots, survey: Survey, duration: float) -> float:
    """Return a step that follows the inputs, and suits a pilot at their extremes.

    It depends on neither the user's start nor their seed. So paths that differ only in
    those share their times, and with one seed their noise.
    """
    step = math.sqrt(PATH_ERROR / (survey.roughness + 1e-300))
    for time in survey.extremes:
        step = _suitable_step(pilots.at(time), step, duration)
    return step


def _suitable_step(pilot: Stepper, longest: float, duration: float) -> float:
    unit = pilot.model.tau.min()
    step = min(longest, LONGEST_STEP * unit)
    while step >= rules.SHORTEST_STEP * unit:
        excess = path_excess(pilot, pilot.x0, step, duration)
        step = rules.shortened(step, excess)
        step = 0.1 * unit / math.ceil(0.1 * unit / step - 1e-9)
        if excess <= rules.LARGEST_EXCESS:
            return step
    raise ValueError(
        f"W needs a step below {rules.SHORTEST_STEP * unit:g}; scale W down, or pass dt"
    )


def path_excess(pilot: Stepper, x: Array, step: float, duration: float) -> float:
    """Return the error of this step on a path from x, over the error allowed."""
    excess = motion_error(pilot, x, step) / PATH_ERROR
    if excess > rules.LARGEST_EXCESS:
        return excess
    model = pilot.model
    length = max(TRIAL_DURATION * model.tau.max() / step, TRIAL_WORK / pilot.work)
    steps = max(min(length, duration / step), rules.FEWEST_BATCHES)
    window = max(1, int(steps / 128))
    weight = 1 / model.sigma**2 if model.sigma.all() else np.ones(model.N)

    def power(means: Means) -> Array:
        return np.einsum("bi,i", means.force_square, weight)

    pilot.restart(x)
    pilot.set_step(step)
    floor = 1e-300
    if not model.sigma.any():  # follow it to rest until F is 1e-4 of what it was
        floor += np.sum(1e-8 * pilot.force**2 + (STILL * x / model.tau) ** 2)
    stretches, visited = [], []
    for stretch in side_by_side(pilot, power, window):
        stretches.append(stretch)
        visited.append(pilot.x)
        if window * sum(map(len, stretches)) >= steps:
            break
    else:  # it overflowed, which is for the path itself to report if it is no artefact
        return math.inf if runaway_time(pilot, x) is None else 0.0
    gap, value = in_parts(stretches).T
    bias = rules.bias_from_gap(np.mean(gap / (value + floor)))
    states = visited[:: max(1, len(visited) // 4)]
    error = max(motion_error(pilot, state, step) for state in states)
    return max(excess, error / PATH_ERROR, bias / POWER_BIAS)


def motion_error(stepper: Stepper, x: Array, step: float) -> float:
    """Return the worst neuron's relative error in a few noiseless steps from x."""
    coarse = stepper.twin(step)
    coarse.restart(x)
    fine = coarse.twin(step / 2)
    path = coarse.advance(1, PROBE_STEPS, substeps=0).x
    exact = fine.advance(2, PROBE_STEPS, substeps=0, every=2).x
    if not np.isfinite(path).all() or not np.isfinite(exact).all():
        return math.inf
    motion = np.abs(exact - x).max() + STILL * np.abs(x).max() + 1e-300
    return rules.bias_from_gap(np.abs(path - exact).max()) / motion
