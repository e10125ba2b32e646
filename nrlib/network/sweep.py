"""Measure a grid of random networks, on one machine or a cluster."""

import contextlib
import hashlib
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._checks import count, fits_in_memory, number, positive
from .._source import FINGERPRINT
from .._transfer import any_transfer
from .couplings import random_couplings
from .inputs import LARGEST, SMALLEST_NOISE
from .measure import measure
from .measure_lyapunov import measure_lyapunov
from .progress import Progress
from .steppers.fused.team import one_thread

AXES = "N", "J", "sigma", "reciprocity", "transfer", "draw"
Row = dict[str, Any]


def sweep(
    *,
    N: Any,
    J: Any,
    sigma: Any,
    reciprocity: Any = 0.0,
    transfer: Any = "tanh",
    draws: int = 1,
    rtol: float = 0.01,
    duration: float | None = None,
    lyapunov: bool = False,
    seed: int | None = None,
    n_jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> Any:
    """Measure `draws` random networks at every combination of the parameters.

    A row depends only on the seed and its own parameters. A draw is the same matrix,
    up to its scale, at every J, sigma and transfer function, so its rows form a curve.
    Different draws are independent.

    Parameters
    ----------
    N, J, sigma, reciprocity, transfer
        One value each, or a list.
    draws
        The number of networks at each combination.
    rtol, duration
        Passed to `measure`; `duration` also to `measure_lyapunov`.
    lyapunov
        Also measure the largest Lyapunov exponent.
    seed
        A whole number. The one used is kept in ``table.attrs["seed"]``.
    n_jobs
        The number of joblib workers, each on one thread; -1 means one a core. The
        default follows ``joblib.parallel_config``, which can also select Dask.
    cache
        A folder that keeps each row as it arrives, so that a killed sweep resumes. It
        needs a `seed`. Any change to the library starts it afresh: the cache is
        disposable, and the table is what to keep.

    Returns
    -------
    pandas.DataFrame
        A row a network: its parameters, ``draw``, ``converged``, ``settled``, and each
        of ``entropy_production``, ``second_moment`` and ``lyapunov_exponent`` with its
        ``_stderr``. The two flags cover all of a row's measurements, and take the
        place of their warnings.

    Examples
    --------
    >>> import nrlib
    >>> nrlib.sweep(N=50, J=[0.5, 2], sigma=0.5, draws=3, seed=0).shape
    (6, 12)
    """
    import joblib
    import pandas as pd

    if cache is not None and seed is None:
        raise ValueError("cache needs a seed: without one no row would be used again")
    settings = {
        "seed": count(
            "seed", np.random.SeedSequence().entropy if seed is None else seed, 0
        ),
        "rtol": number("rtol", rtol),
        "duration": None if duration is None else positive("duration", duration),
        "lyapunov": bool(lyapunov),
        "library": FINGERPRINT,
    }
    points = _grid(N, J, sigma, reciprocity, transfer, draws)
    rows: dict[int, Row] = {}
    store = None
    if cache is not None:
        memory = joblib.Memory(Path(cache) / FINGERPRINT, verbose=0)
        store = memory.cache(_stored, ignore=["row"])
        for index, point in enumerate(points):
            if store.check_call_in_cache(point, settings) and (
                row := store(point, settings)
            ):
                rows[index] = row

    workers = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    tasks = [
        joblib.delayed(_row)(index, point, settings, workers.n_jobs == 1)
        for index, point in enumerate(points)
        if index not in rows
    ]
    with Progress("sweep", len(tasks)) as progress:
        for index, row in workers(tasks):
            rows[index] = row
            if store is not None:
                store.call(points[index], settings, row)
            progress(1)
    table = pd.DataFrame([point | rows[index] for index, point in enumerate(points)])
    table.attrs.update(settings)
    return table


def _stored(point: Row, settings: Row, row: Row | None = None) -> Row | None:
    """Let joblib file a row under its point. Workers then need no shared disk."""
    return row


def _grid(
    N: Any, J: Any, sigma: Any, reciprocity: Any, transfer: Any, draws: int
) -> list[Row]:
    """Check every value before any work starts, and list the combinations."""

    def listed(name: str, values: Any) -> list[Any]:
        if np.ndim(values) > 1 or np.size(values) == 0:
            raise ValueError(f"{name} must be one value or a flat list of some")
        return np.atleast_1d(values).tolist()

    axes: list[Any] = [
        [count("N", value) for value in listed("N", N)],
        [number("J", value) + 0.0 for value in listed("J", J)],
        [number("sigma", v, SMALLEST_NOISE, LARGEST) for v in listed("sigma", sigma)],
        [
            number("reciprocity", v, -1, 1) + 0.0
            for v in listed("reciprocity", reciprocity)
        ],
        listed("transfer", transfer),
        range(count("draws", draws)),
    ]
    for name in axes[4]:
        any_transfer(name)
    fits_in_memory(8 * max(axes[0]) ** 2, f"N = {max(axes[0])}")
    size = np.prod([float(len(axis)) for axis in axes])
    fits_in_memory(2000 * size, f"a grid of {size:g} rows, with draws = {draws},")
    return [dict(zip(AXES, values, strict=True)) for values in itertools.product(*axes)]


def _stream(*key: Any) -> np.random.Generator:
    """Return a generator that depends on these values and nothing else."""
    return np.random.default_rng(list(hashlib.sha256(repr(key).encode()).digest()))


def _row(index: int, point: Row, settings: Row, alone: bool) -> tuple[int, Row]:
    if settings["library"] != FINGERPRINT:
        raise RuntimeError(
            "a worker has other versions of nrlib, NumPy, SciPy or numba than the "
            "process that called sweep; install the same ones, and restart both"
        )
    with contextlib.nullcontext() if alone else one_thread():
        return index, _measure_point(point, settings)


def _measure_point(point: Row, settings: Row) -> Row:
    seed, N, gamma = settings["seed"], point["N"], point["reciprocity"]
    matrix = _stream(seed, N, gamma, point["draw"])
    W = random_couplings(N, point["J"], reciprocity=gamma, rng=matrix)
    shared = {
        "duration": settings["duration"],
        "transfer": point["transfer"],
        "rng": _stream(seed, *point.values()),
        "warn": False,
    }
    result = measure(W, point["sigma"], rtol=settings["rtol"], **shared)
    runs: list[Any] = [result]
    measured = {
        "entropy_production": result.entropy_production,
        "second_moment": result.second_moment,
    }
    if settings["lyapunov"]:
        runs.append(measure_lyapunov(W, point["sigma"], **shared))
        measured["lyapunov_exponent"] = runs[-1]
    row: Row = {
        "converged": all(run.converged for run in runs),
        "settled": all(run.settled for run in runs),
    }
    for name, value in measured.items():
        row |= {name: value.mean, f"{name}_stderr": value.stderr}
    return row
