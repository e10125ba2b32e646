"""Share the kernel between threads, and carry on alone when they get in the way."""

import contextlib
import itertools
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np

from ...._checks import Array
from .kernel import SPACING, Job, run
from .lanes import WIDTH
from .packing import duplicate, zeros
from .products import TILE
from .strips import Part

MEETING = 12_000
"""The work a step, in weights, that each further thread costs all the others."""
MIN_CALL = 6_000_000
"""The least work a call that pays for waking a thread."""

_alone = ContextVar("alone", default=False)


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Start no threads from the calling one, as suits a worker among others."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def thread_limit() -> int:
    """Return numba's limit on threads, or OpenMP's if that is lower."""
    if _alone.get():
        return 1
    try:
        numba.threading_layer()
    except ValueError:
        # Nobody has called set_num_threads. Asking numba would start its threads, and
        # fix the start method of multiprocessing.
        limit = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    else:
        limit = numba.get_num_threads()
    openmp = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    return max(1, min(limit, int(openmp))) if openmp.isdigit() else limit


class Team:
    """Helper threads, which start when first needed and end with the team.

    They share out the strips in runs of `grain`.
    """

    def __init__(self, sent: Any, work: int, grain: int) -> None:
        self.work, self.grain, strips = work, grain, sent.shape[2] // WIDTH
        self.size = min(strips // grain, math.isqrt(work // MEETING), thread_limit())
        self.rooms = [_room(sent) for _ in range(max(1, self.size))]
        self.pool = ThreadPoolExecutor(max(1, self.size - 1))

    def share(self, job: Job, state: Array, seeds: Any, sums: Array) -> None:
        """Take the job's steps. A neuron's arithmetic is the same on any thread."""
        phases = job.schedule.steps + 1
        whole = Part(0, state, seeds, sums, *self.rooms[0])
        threads = min(self.size, self.work * phases // MIN_CALL)
        reached = _together(self, job, whole, threads) if threads > 1 else 0
        if reached < phases:
            run(job, whole, np.full((1, SPACING), reached, np.int64), 0, phases, 0)


def _room(sent: Any) -> tuple[Any, Any, Any]:
    shorts = zeros(sent.shape[1:], np.int16)
    return shorts, shorts.view(np.int32), zeros((TILE,), np.float32)


def _together(team: Team, job: Job, whole: Part, threads: int) -> int:
    """Give each thread its own copy of some strips. Return the phase reached."""
    strips, phases, sums = len(whole.seeds), job.schedule.steps + 1, whole.sums
    copied = []
    parts: list[Part] = []

    def own(view: Any) -> Any:
        copied.append((view, duplicate(view)))
        return copied[-1][1]

    brief = phases < 100 * len(sums)  # short batches cost more to copy than to share
    share = strips / team.grain / threads
    cuts = [round(k * share) * team.grain for k in range(threads)]
    for a, b in itertools.pairwise([*cuts, strips]):
        totals = sums if brief else own(sums[..., a * WIDTH : b * WIDTH])
        state, seeds = own(whole.state[:, a:b]), own(whole.seeds[a:b])
        parts.append(Part(a, state, seeds, totals, *team.rooms[len(parts)]))
    progress = zeros((threads, SPACING), np.int64)
    patience = max(team.work // (32 * threads), 2000)
    helpers = [
        team.pool.submit(run, job, parts[thread], progress, thread, phases, patience)
        for thread in range(1, threads)
    ]
    run(job, parts[0], progress, 0, phases, patience)
    for helper in helpers:
        helper.result()
    # On busy cores the threads give up waiting, at most one phase apart.
    reached = int(progress.max())
    for thread in np.flatnonzero(progress[:, 0] < reached):
        run(job, parts[thread], progress, thread, reached, 0)
    for view, array in copied:
        view[:] = array
    return reached
