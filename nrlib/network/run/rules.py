"""The rules of thumb of a run, each a constant or a pure function with its reason.

Times are in time constants: the shortest for a step, and the longest for a duration.
"""

import math

import numpy as np

from ..._checks import Array
from ..._statistics import independent_samples, standard_error

FEWEST_BATCHES, MOST_BATCHES = 32, 64
"""From 32 batch means, a standard error is itself known to an eighth."""

# The step.

BIAS_SHARE = 0.24
"""The part of the tolerance that the step's bias may take: just under a quarter."""
LARGEST_EXCESS = 16
"""A trial is trusted for steps down to a quarter of its own, and no further."""
SMALL_WORK = 25_000
"""The work of a step for about 100 neurons. In so few, one mode can rule an average."""
SHORTEST_STEP = 1e-7
"""Below this step even one neuron would take minutes to warm up."""
LOOSEST_RTOL = 0.01
"""A looser tolerance would allow steps too long for the square law of their bias."""
WINDOW = 0.25
"""A trial compares averages over this time, or longer if the warm-up was slow."""
GROSS_BIAS = 4
"""An evident bias of this many error bars, or tolerances, disqualifies a result."""


def bias_from_gap(gap: float, stderr: float = 0.0) -> float:
    """Return a step's bias from its gap to half the step, which has a quarter of it."""
    return 4 / 3 * (abs(gap) + stderr)


def evident(bias: float, allowed: float, tolerance: float) -> float:
    """Return the excess of a bias that shows without a trial.

    One beyond the whole tolerance fails the step, since errors might cancel in a trial.
    """
    if bias > tolerance:
        return max(bias / allowed, 2 * LARGEST_EXCESS)
    return min(bias / allowed, LARGEST_EXCESS)


def shortened(step: float, excess: float) -> float:
    """Return the step to go on with, if this one has `excess` times the bias allowed.

    A modest excess is scaled away, as bias grows with the square of the step. A large
    one may come from an attractor that the step itself has made. So the next trial aims
    only at a modest excess, with at least a fifth of the step.
    """
    if excess <= LARGEST_EXCESS:
        return step / math.sqrt(max(excess, 1))
    return step * max(math.sqrt(6 / excess), 0.2)


def trial_is_spent(steps: float, planned: float, excess: float) -> bool:
    """Say whether a trial has cost enough, beside the steps `planned` for the average.

    That is a tenth of them. But noise in the gap counts as `excess` and shortens the
    step, so a trial that would cut it by over half may last up to as long as they do.
    """
    return steps >= planned / 10 * min(max(excess / 4, 1), 10)


def tempered(excess: float, gap: float, stderr: float) -> float:
    """Return the excess to act on. A gap that may be mere noise cannot fail a step.

    Noise in the gap falls only in proportion to the step, and bias as its square. So a
    new trial at a shorter step would know less, and shorten it again and again.
    """
    return excess if abs(gap) > 3 * stderr else min(excess, LARGEST_EXCESS)


def hopeless(step: float, excess: float, shortest: float) -> bool:
    """Say whether a failed trial shows that even the `shortest` step would fail.

    The square law is followed for at most two decades, and not at all from an unstable
    step, whose excess is infinite.
    """
    needed = step / math.sqrt(min(excess, 1e4)) if excess < math.inf else step / 5
    return needed < shortest


def rings(rates: Array, span: float) -> bool:
    """Say whether some f(step, neuron) swings across its `span` every step or two.

    A step that is far too long leaves a saturating network in such a state, which is
    stationary and can look the same at half the step. The mean squared change is twice
    the variance for a swing of four steps, and below 1.3 times it from 5.2 steps on.
    """
    jumps = np.mean(np.diff(rates, axis=0) ** 2, axis=0)
    return bool((jumps > np.maximum(1.3 * rates.var(axis=0), 0.2 * span**2)).any())


def parted(distance: float, age: float, pace: float) -> bool:
    """Say whether chaos has parted two copies, so that their gap is mere noise.

    It has if their relative `distance` is large. It has too if that outruns its
    slowest `pace` so far, since a mere error in phase grows in proportion to the `age`.
    """
    return not distance <= min(0.3, 3 * pace * age)


# The warm-up.

LATEST_TRANSIENT = 0.6
"""A warm-up goes on until its transient ends within this share of it."""
WARM_UP_SHARE = 0.1
"""It takes at least this share of a given duration, as that suggests slow modes."""
EXTENSION = 1.4
"""A run that has not settled grows by this factor, so it overshoots by little."""
FIRST_BATCH_WORK = 100_000
"""Small networks start with longer batches, which cost them no more than the call."""
AT_REST = 1e-4
"""Without noise a decay never ends, so a drift in the second moment this small does."""
ENDLESS_GROWTH = 1e6
"""Unbounded activity that still grows after this time has run away, however slowly."""
LOOK_DURATION, SHORTEST_LOOK, LOOK_WORK = 50_000, 2_000, 1e10


def look_steps(work: float, step: float) -> float:
    """Return the steps of a long look ahead, if it costs a fraction of a second.

    Small networks can be chaotic for thousands of time constants, and then settle for
    good. The look is limited by `work`, not by the clock, so that a seed fixes it. One
    that could not last thousands is not worth its cost.
    """
    steps = min(LOOK_DURATION / step, LOOK_WORK / work)
    return steps if steps * step >= SHORTEST_LOOK else 0


def quiet_steps(needed: float, work: float, step: float) -> float:
    """Return the fewest steps for a run with a control variate.

    The tolerance may take only a few, but the control does little for single neurons.
    So the run keeps the steps `needed` without it for as long as nobody would wait, and
    a hundredth of them for as long as that takes a fraction of a second.
    """
    hundredth = min(needed / 100, LOOK_WORK / work, LOOK_DURATION / 10 / step)
    return max(min(needed, WORTH_A_CONTROL / work), hundredth)


def quiet_look(steps: float, needed: float) -> float:
    """Shorten a look for a network that a control variate finds nearly linear.

    It is in no chaotic transient, and only a rare hop could take it elsewhere. The look
    for that is a fortieth of the steps `needed` without the control, within limits.
    """
    return min(max(needed / 40, steps / 10), steps)


def taking_off(moment: Array) -> bool:
    """Say whether a second moment still grows, as it does on leaving rest.

    Growth looks quiet at the start of a series, so the search for a transient misses
    it. This asks for a rise by half from the second quarter to the last.
    """
    quarters = np.array_split(moment, 4)
    return bool(quarters[3].mean() > 1.5 * quarters[1].mean())


# Shortcuts to the tolerance.

WORTH_A_CONTROL, FREE_WORK = 1e9, 4e8
"""A run that needs under 25 ms is left as it is. Any other may search for 10 ms."""


def control_budget(needed: float, planned: float) -> float:
    """Return the work to spend on finding a control variate, which may prove useless.

    The tolerance takes `needed` work without one, and the run is to take `planned`.
    """
    return max(planned / 5, FREE_WORK) if needed > WORTH_A_CONTROL else 0.0


def control_pays(plain: float, controlled: float, cost: float) -> bool:
    """Say whether a fall in the standard error outweighs steps `cost` times as dear.

    The two errors come from one short pilot, so the gain must be clear.
    """
    return plain**2 > 1.5 * cost * controlled**2


def worth_copies(needed: float, shortest: float) -> bool:
    """Say whether to share the duration `needed` among copies of the network.

    Each still has to last the `shortest` time. But a warm-up is too brief to see slow
    correlations, and so tends to understate what is needed.
    """
    return needed > shortest / 2


def hidden_by_copies(power: Array) -> float:
    """Return the error that short batches miss, as a multiple of the one they show.

    Copies cover less time than one path, so their batches are shorter and hide slow
    correlations. Laid end to end, in batches as long as one path's, they show them.
    """
    if power.shape[1] == 1:
        return 0.0
    parts = np.array_split(power, max(1, FEWEST_BATCHES // power.shape[1]))
    in_turn = np.array([part.mean(axis=0) for part in parts]).T.ravel()
    ratio = standard_error(in_turn) / (standard_error(power.mean(axis=1)) + 1e-300)
    return math.sqrt(max(float(ratio) ** 2 - 1, 0))


def copies_agree(power: Array) -> bool:
    """Say whether copies, with batch means in a column each, are on one attractor.

    If so, their means scatter as their standard errors say. The variance is six times
    that in under one run in a hundred.
    """
    scatter = power.mean(axis=0).var(ddof=1)
    return bool(scatter <= 6 * np.median(standard_error(power) ** 2))


# The average.

SAMPLES_FOR_VALUE, SAMPLES_FOR_MOMENT = 8, 4
"""The independent batches that an error bar needs. The second moment, which shows slow
modes that the observable hides, needs fewer."""


def mixed(series: Array, samples: float, negligible: float) -> bool:
    """Say whether batch means are worth so many `samples`, or hardly vary at all."""
    return bool(np.ptp(series) <= negligible or independent_samples(series) >= samples)


def lengthening(stderr: float, tolerance: float, settled: bool) -> float:
    """Return the factor by which to lengthen a run; 1 if it is done.

    The variance falls as 1 / duration. But a large shortfall is poorly known, so the
    run looks again before making it all up.
    """
    shortfall = min(stderr / (tolerance + 1e-300), 2) ** 2
    if not settled:
        shortfall = max(min(shortfall, 2), EXTENSION)
    return 1.0 if shortfall <= 1 else max(1.1, shortfall**0.7)


def moved(before: float, after: float, tolerance: float) -> bool:
    """Say whether a value has changed so much that its step needs a new trial."""
    return abs(after - before) > max(abs(before), abs(after)) / 2 + 4 * tolerance


def step_limit(work: float) -> float:
    """Return the steps after which a run gives up by default: a few minutes' work."""
    return max(2e6, 4.5e12 / work)
