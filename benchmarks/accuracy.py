"""The wall time to a root-mean-square error of 1% in s, on one network of 1,000."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from peers import BLOCK, Simulator, with_jax, with_numpy
from timing import header, race, row, seconds

import nrlib

# J, sigma, a rough duration for 1%, the peer's warm-up, and the reference's step.
POINTS = [
    (0.5, 0.001, 170, 20, 0.02),
    (0.9, 0.1, 110, 20, 0.02),
    (2.0, 0.01, 10_400, 30, 0.05),
    (2.0, 0.5, 410, 20, 0.02),
    (10.0, 0.1, 800, 20, 0.02),
]
SEEDS, TARGET, TRIAL_STEP = 32, 0.01, 0.05
LONGEST_CHECK = 1500
"""Blocks of the peer's run on all seeds. The variance of a longer run is scaled."""


def reference(
    W: np.ndarray, sigma: float, duration: float, dt: float
) -> tuple[float, float]:
    """Return s and its error from independent float64 runs in plain NumPy."""
    rng, e, a = np.random.default_rng(0), math.exp(-dt), -math.expm1(-dt)
    b, kick = 1 - a / dt, sigma * math.sqrt(-math.expm1(-2 * dt) / 2)
    x = rng.random((SEEDS, len(W)))
    u, du, total = np.tanh(x @ W.T), 0.0, np.zeros(SEEDS)
    steps = round(duration / dt)
    for step in range(-round(60 / dt), steps):
        p = e * x + a * u + b * du + kick * rng.standard_normal(x.shape)
        change = np.tanh(p @ W.T) - u
        x, u, du = p + b * (change - du), u + change, change
        if step >= 0:
            total += np.einsum("ri,ri->r", u, u - x)
    s = 2 * total / (sigma**2 * steps * len(W))
    return s.mean(), s.std(ddof=1) / math.sqrt(SEEDS)


def tune_peer(
    W: np.ndarray, sigma: float, rough: float, warmup: float, exact: float
) -> tuple[float, int, int, float]:
    """Return the peer's best step, its blocks of warm-up and of work, and its error.

    Its bias is proportional to the step, and its variance to 1 / duration. The cheapest
    run then spends a third of the squared error on bias. The tuning is not charged.
    """

    def blocks(time: float, dt: float) -> int:
        return max(1, round(time / dt / BLOCK))

    def errors(dt: float, count: int, first: int) -> np.ndarray:
        run = with_jax(W, sigma, dt, blocks(warmup, dt), count)
        return run(first + np.arange(SEEDS)) / exact - 1

    count = min(blocks(2 * rough, TRIAL_STEP), LONGEST_CHECK // 3)
    trial = errors(TRIAL_STEP, count, 0)
    dt = TRIAL_STEP * TARGET / math.sqrt(3) / abs(trial.mean())
    spread = trial.var(ddof=1) * count * BLOCK * TRIAL_STEP
    count = min(blocks(1.5 * spread / TARGET**2, dt), LONGEST_CHECK)
    check = errors(dt, count, SEEDS)
    spread = (spread + check.var(ddof=1) * count * BLOCK * dt) / 2
    needed = blocks(1.5 * spread / TARGET**2, dt)
    error = math.sqrt(check.mean() ** 2 + check.var() * count / needed)
    return dt, blocks(warmup, dt), needed, error


def fastest_peer(W: np.ndarray) -> Callable[..., Simulator]:
    """Return the quicker of the two peers that take the Stratonovich sum."""
    times = race(
        {f: partial(f(W, 0.5, 0.01, 0, 50), 0) for f in (with_jax, with_numpy)}
    )
    return min(times, key=times.__getitem__)


def accuracy() -> None:
    """Print the table. nrlib's time is scaled up if its error is over the target."""
    peer, ratios = fastest_peer(nrlib.random_couplings(1000, 2.0, rng=0)), []
    print(f"\nThe peer is {peer.__name__}.")
    header(
        *("J, σ", "Reference s", "nrlib, s", "Its error", "Its step"),
        *("Peer, s", "Its error", "Its step", "Ratio"),
    )
    for J, sigma, rough, warmup, small_step in POINTS:
        W = nrlib.random_couplings(1000, J, rng=0)
        exact, stderr = reference(W, sigma, min(rough, 5000), small_step)
        dt, *blocks, peer_error = tune_peer(W, sigma, rough, warmup, exact)
        rival = peer(W, sigma, dt, *blocks)
        if peer is with_jax and rough < 5000:  # or compiling hardly counts
            rival(0)
        nrlib.measure(W, sigma, duration=10, rng=0, warn=False)
        results: list[nrlib.Measurement] = []
        times, peer_times = [], []
        for seed in range(SEEDS):
            job = partial(nrlib.measure, W, sigma, rng=seed)
            times.append(seconds(lambda job=job, into=results: into.append(job())))
            if seed % (8 if rough < 5000 else SEEDS) == 4:
                peer_times.append(seconds(partial(rival, seed)))
        errors = np.array([r.entropy_production.mean / exact - 1 for r in results])
        error = math.sqrt(np.mean(errors**2))
        time, peer_time = np.mean(times), np.mean(peer_times)
        ratios.append(peer_time / (time * max(1, error / TARGET) ** 2))
        row(
            f"{J:g}, {sigma:g}",
            f"{exact:.5g} ± {stderr / exact:.2%}",
            *(
                f"{time:.3f}",
                f"{error:.2%}",
                f"{np.median([r.dt for r in results]):.3f}",
            ),
            *(
                f"{peer_time:.2f}",
                f"{peer_error:.2%}",
                f"{dt:.4f}",
                f"{ratios[-1]:.0f}×",
            ),
        )
    print(f"\nGeometric mean: {math.exp(np.mean(np.log(ratios))):.0f}×")
