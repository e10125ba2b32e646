"""The step of the plain stepper, fused into one pass over strips of 16 neurons.

Everything is float64 but the dense product. That acts on the distance of its vector
from a centre, and the centre's own product is added to it, so rounding scales with the
fluctuations and not with the state. With 16-bit weights that distance is rounded to 16
bits too, and then joins the centre: the integer product is exact, and what one step
rounds off the next one makes up. The stepper renews the centre's product when needed.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import float32, float64, int32
from numba.extending import overload

from ...._checks import Array
from ...._jit import INNER_LOOP, jit
from ...tables import LARGEST_INPUT, Table
from .. import base
from ..base import DU, QUANTITIES, Schedule, U, X
from .lanes import (
    WIDTH,
    cast,
    copysign,
    dot_pairs,
    gather,
    inline,
    load,
    minimum,
    observe,
    publish,
    rint,
    store,
    total,
    view,
)
from .normals import normal

# state[row, strip, field, lane] begins with X, U and DU, as in `base`. A prediction
# replaces X until it is corrected. The gain is in ROW_SCALE, the bias in CENTRE_INPUT.
FIELDS = 13
INPUT, CENTRE, CENTRE_INPUT, ROW_SCALE, A, B, KICK, FADE, RATE, SLOPE = range(3, FIELDS)
STRIP = FIELDS * WIDTH
# The lengths of 16-bit rows and of the vector that they multiply. By Cauchy and
# Schwarz no product overflows 32 bits, with room for rounding up to N = 100,000.
ROW_LENGTH, VECTOR_LENGTH = 260_000, 8_000
# Each thread's counter has a cache line to itself.
SPACING = 16
# Spins, of about a nanosecond each, that a thread waits beyond the time it has worked.
PATIENCE = 2_000_000


class Job(NamedTuple):
    """What all threads share."""

    weights: Any  # as `packing` lays them out
    f: Table  # of cubics. With no pieces, f is linear.
    current: bool
    leap: float
    sent: Any  # [2 * row + parity of the step, neuron]: what W is to multiply
    schedule: Schedule


class Part(NamedTuple):
    """One thread's strips."""

    first: int
    state: Array
    seeds: Any
    sums: Array  # for all neurons, or only for those of this part
    shorts: Any  # room for all that is sent, in 16 bits
    pairs: Any  # the same memory, two numbers at a time


@inline
def _get(state: Any, at: int, field: int) -> Any:
    return load(state, at + field * WIDTH)


@inline
def _set(state: Any, at: int, field: int, value: Any) -> None:
    store(state, at + field * WIDTH, value)


@inline
def _add(array: Any, at: int, value: Any) -> None:
    store(array, at, load(array, at) + value)


@inline
def _transfer(f: Table, h: Any) -> Any:
    """Return f(h) and f'(h). The piece is found as in `tables`, but from a float32."""
    if len(f.values) == 0:
        return h, cast(1.0, float64)
    size, dropped = minimum(copysign(h, 1.0), LARGEST_INPUT), 23 - f.bits
    leading = view(cast(1 + size, float32), int32) >> dropped
    edge = cast(view(leading << dropped, float32), float64) - 1
    sign = view(cast(h, float32), int32) >> 31
    c0, c1, c2, c3 = gather(f.values, ((leading - (127 << f.bits)) << 1) + sign)
    t = h - copysign(edge, h)
    return c0 + t * (c1 + t * (c2 + t * c3)), c1 + t * (2 * c2 + 3 * t * c3)


@inline
def _shorten(sent: Any, line: int, shorts: Any) -> float:
    """Round `sent[line]` to whole multiples of a unit in `shorts`; return the unit."""
    N = sent.shape[1]
    squares = cast(0.0, float32)
    for j in range(line * N, (line + 1) * N, WIDTH):
        squares = squares + load(sent, j) * load(sent, j)
    unit = (np.sqrt(total(squares)) + 1e-16) / VECTOR_LENGTH
    for j in range(0, N, WIDTH):
        store(shorts, j, rint(load(sent, line * N + j) * (1 / unit)))
    return unit


def _products(weights: Any, sent: Any, line: int, part: Part, span: range) -> None:
    """Set INPUT on the strips of `span`, from the vector in `sent[line]`."""


@overload(_products, jit_options={"forceinline": True, "error_model": "numpy"})
def _products_by_storage(weights, sent, line, part, span):  # type: ignore[no-untyped-def]
    """Pick the inner loop as numba compiles. It wants the signatures unannotated."""
    return _INNER_LOOPS[weights[0].dtype.name]


def _int16(weights, sent, line, part, span):  # type: ignore[no-untyped-def]
    words, state, pairs = weights.values, part.state, part.pairs
    row, strips, groups = line // 2, state.shape[1], words.shape[1]
    unit = _shorten(sent, line, part.shorts)
    for strip in span:
        s0 = s1 = cast(0, int32)
        for group in range(groups):
            at = ((part.first + strip) * groups + group) * 2 * WIDTH
            j = np.uintp(2 * group)
            s0 = s0 + dot_pairs(load(words, at), pairs[j])
            s1 = s1 + dot_pairs(load(words, at + WIDTH), pairs[j + np.uintp(1)])
        at = (row * strips + strip) * STRIP
        h = _finish(state, at, cast(s0 + s1, float64) * unit)
        if row == 0:
            move = cast(load(part.shorts, (part.first + strip) * WIDTH), float64) * unit
            _add(state, at + CENTRE * WIDTH, move)
            _set(state, at, CENTRE_INPUT, h)


def _float32(weights, sent, line, part, span):  # type: ignore[no-untyped-def]
    values, state = weights.values, part.state
    row, strips, groups = line // 2, state.shape[1], values.shape[1]
    for strip in span:
        s0 = s1 = s2 = s3 = cast(0.0, float32)
        for group in range(groups):
            at = ((part.first + strip) * groups + group) * 4 * WIDTH
            p = sent[line, 4 * group :]
            s0 = s0 + load(values, at) * p[0]
            s1 = s1 + load(values, at + WIDTH) * p[1]
            s2 = s2 + load(values, at + 2 * WIDTH) * p[2]
            s3 = s3 + load(values, at + 3 * WIDTH) * p[3]
        at = (row * strips + strip) * STRIP
        _finish(state, at, cast((s0 + s1) + (s2 + s3), float64))


def _float64(weights, sent, line, part, span):  # type: ignore[no-untyped-def]
    values, starts, columns = weights.values, weights.starts, weights.columns
    row, state, p = line // 2, part.state, sent[line]
    for strip in span:
        top = (part.first + strip) * WIDTH
        for i in range(top, min(top + WIDTH, len(starts) - 1)):
            h = 0.0
            for k in range(np.uintp(starts[i]), np.uintp(starts[i + 1])):
                h += values[k] * p[np.uintp(columns[k])]
            state[row, strip, INPUT, i - top] = h
        at = (row * state.shape[1] + strip) * STRIP
        _finish(state, at, _get(state, at, INPUT))


_INNER_LOOPS = {"int32": _int16, "float32": _float32, "float64": _float64}


@inline
def _finish(state: Any, at: int, product: Any) -> Any:
    h = product * _get(state, at, ROW_SCALE) + _get(state, at, CENTRE_INPUT)
    _set(state, at, INPUT, h)
    return h


@inline
def _predict(state: Any, at: int, noise: Any) -> Any:
    x = _get(state, at, X)
    p = x + _get(state, at, A) * (_get(state, at, U) - x)
    p = p + _get(state, at, B) * _get(state, at, DU) + noise
    _set(state, at, X, p)
    return p


@inline
def _correct(state: Any, at: int, u: Any) -> Any:
    """Finish a step with the new u. Return x, and du times the one before."""
    du, before = u - _get(state, at, U), _get(state, at, DU)
    x = _get(state, at, X) + _get(state, at, B) * (du - before)
    _set(state, at, X, x)
    _set(state, at, U, u)
    _set(state, at, DU, du)
    return x, du * before


@inline
def _start_step(job: Job, part: Part, parity: int) -> None:
    """Predict, and send the vectors that W is to multiply."""
    state, (rows, strips), N = part.state, part.state.shape[:2], job.sent.shape[1]
    for strip in range(strips):
        at, neuron = strip * STRIP, (part.first + strip) * WIDTH
        noise = slope = cast(0.0, float64)
        for substep in range(job.schedule.substeps):
            if substep:
                noise = noise * _get(state, at, FADE)
            noise = noise + _get(state, at, KICK) * normal(part.seeds, strip)
        sent = _predict(state, at, noise)
        if job.current:
            sent, slope = _transfer(job.f, sent)
            _set(state, at, SLOPE, slope)
            _set(state, at + (rows - 1) * strips * STRIP, RATE, sent)
        store(job.sent, parity * N + neuron, sent - _get(state, at, CENTRE))
        if rows == 2:
            sent = _predict(state, at + strips * STRIP, 0.0)
            sent = slope * sent if job.current else sent
            store(job.sent, (2 + parity) * N + neuron, sent)


@inline
def _end_step(job: Job, part: Part, taken: int) -> None:
    """Correct, and add to the sums. `taken` steps of this batch came before."""
    state, (rows, strips), sums = part.state, part.state.shape[:2], part.sums
    schedule, N = job.schedule, sums.shape[2]
    sampled = schedule.every == 1 or (taken + 1) % schedule.every == 0
    batch, within = divmod(taken, schedule.batch_steps)
    offset = part.first if job.sent.shape[1] == N else 0
    for strip in range(strips):
        at, to = strip * STRIP, batch * QUANTITIES * N + (offset + strip) * WIDTH
        u = _get(state, at, INPUT)
        if job.current:
            slope = _get(state, at, SLOPE)
        else:
            u, slope = _transfer(job.f, u)
        x, bend = _correct(state, at, u)
        if rows == 2:
            # The newest f waits in the tangent's RATE, and the one before in row 0's.
            tangent = at + strips * STRIP
            du = _get(state, tangent, INPUT)
            _correct(state, tangent, du if job.current else slope * du)
            rate = _get(state, tangent, RATE) if job.current else u
            beyond = copysign(rate - _get(state, at, RATE), 1.0) - job.leap
            _set(state, at, RATE, rate)
            if sampled:
                _add(sums, to + base.SUM_LEAPS * N, 0.5 + copysign(0.5, beyond))
        if sampled:
            pull = u - x
            _add(sums, to + base.SUM_X * N, x)
            _add(sums, to + base.SUM_XX * N, x * x)
            _add(sums, to + base.SUM_PULL * N, pull)
            _add(sums, to + base.SUM_PULL_PULL * N, pull * pull)
            _add(sums, to + base.SUM_X_PULL * N, x * pull)
            _add(sums, to + base.SUM_SLOPE * N, slope)
            _add(sums, to + base.SUM_BEND * N, bend)
        if within + 1 == schedule.batch_steps:
            store(sums, to + base.LAST_X * N, x)


@inline
def _wait(progress: Any, phase: int, patience: int) -> int:
    """Spin until every thread has reached `phase`. Return the patience left."""
    for thread in range(len(progress)):
        while observe(progress, thread * SPACING) < phase and patience >= 0:
            patience -= 1
    return patience


@jit(nogil=True, **INNER_LOOP)
def run(job: Job, part: Part, progress: Any, thread: int, stop: int, work: int) -> None:
    """Run one thread's `part` from phase `progress[thread, 0]` up to phase `stop`.

    Phase k ends step k and starts step k + 1, so n steps take n + 1 phases. Threads
    meet between phases. One that has waited longer than it has worked (about `work`
    spins a phase) returns early, and the caller sees that in `progress`.
    """
    rows, strips = part.state.shape[:2]
    patience = PATIENCE
    for phase in range(progress[thread, 0], stop):
        patience = _wait(progress, phase, patience + work)
        if patience < 0:
            return
        # `sent` has two lines a row, so that no thread writes what another reads.
        odd = phase & 1
        if phase > 0:
            # Going back and forth starts each phase with the weights still in cache.
            span = range(strips - 1, -1, -1) if odd else range(0, strips, 1)
            for row in range(rows):
                _products(job.weights, job.sent, 2 * row + 1 - odd, part, span)
            _end_step(job, part, job.schedule.earlier_steps + phase - 1)
        if phase < job.schedule.steps:
            _start_step(job, part, odd)
        publish(progress, thread * SPACING, phase + 1)
