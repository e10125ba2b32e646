"""The step of the plain stepper, fused into one pass over strips of 16 neurons.

Everything is float64 but the product with W.
"""

from typing import Any, NamedTuple

from numba import float32, float64, int32

from ...._checks import Array
from ...._jit import INNER_LOOP, jit
from ...tables import LARGEST_INPUT, Table
from .. import base
from ..base import DU, EACH_ROW, Schedule, U, X
from .lanes import (
    WIDTH,
    cast,
    copysign,
    gather,
    inline,
    minimum,
    observe,
    publish,
    store,
    view,
)
from .normals import normal
from .products import products
from .strips import (
    CENTRE,
    FADE,
    INPUT,
    KICK,
    RATE,
    SLOPE,
    STRIP,
    A,
    B,
    Part,
    add,
    get,
    put,
)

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
    sent: Any  # [parity of the step, row, neuron]: what W is to multiply
    schedule: Schedule
    samples: Array  # as in `base`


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
def _predict(state: Any, at: int, shared: int, noise: Any) -> Any:
    x = get(state, at, X)
    p = x + get(state, shared, A) * (get(state, at, U) - x)
    p = p + get(state, shared, B) * get(state, at, DU) + noise
    put(state, at, X, p)
    return p


@inline
def _correct(state: Any, at: int, shared: int, u: Any) -> Any:
    """Finish a step with the new u. Return x, and du times the one before."""
    du, before = u - get(state, at, U), get(state, at, DU)
    x = get(state, at, X) + get(state, shared, B) * (du - before)
    put(state, at, X, x)
    put(state, at, U, u)
    put(state, at, DU, du)
    return x, du * before


@inline
def _start_step(job: Job, part: Part, parity: int) -> None:
    """Predict, and send the vectors that W is to multiply."""
    state, (rows, strips), N = part.state, part.state.shape[:2], job.sent.shape[2]
    copies = part.seeds.shape[1]
    for strip in range(strips):
        for row in range(copies):
            at, shared = (row * strips + strip) * STRIP, strip * STRIP
            to = (parity * rows + row) * N + (part.first + strip) * WIDTH
            noise = slope = cast(0.0, float64)
            for substep in range(job.schedule.substeps):
                if substep:
                    noise = noise * get(state, shared, FADE)
                drawn = normal(part.seeds, strip, row)
                noise = noise + get(state, shared, KICK) * drawn
            sent = _predict(state, at, shared, noise)
            if job.current:
                sent, slope = _transfer(job.f, sent)
                put(state, at, SLOPE, slope)
                put(state, at + (rows - copies) * strips * STRIP, RATE, sent)
            store(job.sent, to, sent - get(state, at, CENTRE))
            if rows > copies:
                sent = _predict(state, at + strips * STRIP, shared, 0.0)
                store(job.sent, to + N, slope * sent if job.current else sent)


@inline
def _end_step(job: Job, part: Part, step: int) -> None:
    """Correct, and add to the sums."""
    state, (rows, strips), sums = part.state, part.state.shape[:2], part.sums
    schedule, (_, quantities, N), copies = job.schedule, sums.shape, part.seeds.shape[1]
    taken, all_N = schedule.earlier_steps + step, job.sent.shape[2]
    sampled = schedule.every == 1 or (taken + 1) % schedule.every == 0
    batch, within = divmod(taken, schedule.batch_steps)
    offset = part.first if all_N == N else 0
    for strip in range(strips):
        for row in range(copies):
            at, shared = (row * strips + strip) * STRIP, strip * STRIP
            to = batch * quantities * N + (offset + strip) * WIDTH
            own = to + row * EACH_ROW * N
            u = get(state, at, INPUT)
            if job.current:
                slope = get(state, at, SLOPE)
            else:
                u, slope = _transfer(job.f, u)
            x, bend = _correct(state, at, shared, u)
            if rows > copies:
                # The newest f waits in the tangent's RATE, the one before in row 0's.
                tangent = at + strips * STRIP
                du = get(state, tangent, INPUT)
                du = du if job.current else slope * du
                v, _ = _correct(state, tangent, shared, du)
                if within + 1 == schedule.batch_steps:
                    store(sums, to + (base.LAST_X + EACH_ROW) * N, v)
                rate = get(state, tangent, RATE) if job.current else u
                beyond = copysign(rate - get(state, at, RATE), 1.0) - job.leap
                put(state, at, RATE, rate)
                if sampled:
                    add(sums, to + base.SUM_LEAPS * N, 0.5 + copysign(0.5, beyond))
            pull = u - x
            if sampled:
                add(sums, to + base.SUM_X * N, x)
                add(sums, to + base.SUM_XX * N, x * x)
                add(sums, to + base.SUM_PULL * N, pull)
                add(sums, to + base.SUM_X_PULL * N, x * pull)
                add(sums, to + base.SUM_SLOPE * N, slope)
                add(sums, to + base.SUM_BEND * N, bend)
                add(sums, own + base.SUM_PULL_PULL * N, pull * pull)
            if within + 1 == schedule.batch_steps:
                store(sums, own + base.LAST_X * N, x)
            if job.samples.size:
                kept = step * all_N + (part.first + strip) * WIDTH
                store(job.samples, kept, x)
                store(job.samples, kept + job.samples[0].size, pull)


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
    strips, patience = part.state.shape[1], PATIENCE
    for phase in range(progress[thread, 0], stop):
        patience = _wait(progress, phase, patience + work)
        if patience < 0:
            return
        # `sent` has two halves, so that no thread writes what another reads.
        odd = phase & 1
        if phase > 0:
            # Going back and forth starts each phase with the weights still in cache.
            span = range(strips - 1, -1, -1) if odd else range(0, strips, 1)
            products(job.weights, job.sent[1 - odd], part, span)
            _end_step(job, part, phase - 1)
        if phase < job.schedule.steps:
            _start_step(job, part, odd)
        publish(progress, thread * SPACING, phase + 1)
