"""A Lyapunov spectrum against float64 Runge-Kutta 4 with QR, in NumPy and in JAX."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from timing import header, race, row

import nrlib
from nrlib.network.fast.stepper import fastest
from nrlib.network.inputs import make_model
from nrlib.network.step import advance

N, VECTORS, J = 1000, 100, 3.0
WARM_UP, DURATION, STRETCH = 64, 300, 3.0
"""The peers orthonormalise once a stretch."""
STEPS = 1.0, 0.75, 0.6, 0.5, 0.375, 0.3, 0.1
WINDOWS, BANDS = 12, 10


def _stretch(xp: Any, W: Any, z: Any, dt: float) -> tuple[Any, Any]:
    """Advance the state, in column 0, and the vectors. Also give their growth rates."""

    def motion(z: Any) -> Any:
        rate = xp.tanh(z[:, :1])
        return W @ xp.hstack([rate, (1 - rate**2) * z[:, 1:]]) - z

    def step(_: Any, z: Any) -> Any:
        a = motion(z)
        b = motion(z + dt / 2 * a)
        c = motion(z + dt / 2 * b)
        return z + dt / 6 * (a + 2 * b + 2 * c + motion(z + dt * c))

    if xp is jnp:
        z = jax.lax.fori_loop(0, round(STRETCH / dt), step, z)
    else:
        for k in range(round(STRETCH / dt)):
            z = step(k, z)
    Q, R = xp.linalg.qr(z[:, 1:])
    return xp.hstack([z[:, :1], Q]), xp.log(xp.abs(R.diagonal())) / STRETCH


def _largest(gaps: list[Any]) -> float:
    """Return the largest mean gap in any band of neighbouring exponents."""
    return float(
        np.abs(np.reshape(gaps, (len(gaps), BANDS, -1)).mean(axis=(0, 2))).max()
    )


def _peer_biases(W: Any, z: Any) -> dict[float, float]:
    """Compare each step with the shortest, over stretches that start together."""
    gaps: dict[float, list[Any]] = {dt: [] for dt in STEPS[:-1]}
    for _ in range(WINDOWS):
        after, exact = _stretch(np, W, z, STEPS[-1])
        for dt, into in gaps.items():
            into.append(_stretch(np, W, z, dt)[1] - exact)
        z = after
    return {dt: _largest(values) for dt, values in gaps.items()}


def _own_bias(W: Any, x: Any, dt: float) -> float:
    """Compare a step with half of it, which has a quarter of its bias."""
    model, gaps = make_model(W, 0, "current", noiseless=True), []
    stepper = fastest(model, x[None], dt, np.random.default_rng(0), VECTORS, 0.005)
    advance(stepper, round(WARM_UP / dt))
    for _ in range(WINDOWS):
        twin, steps = stepper.twin(2), round(STRETCH / dt)
        gaps.append(advance(stepper, steps).growth - advance(twin, 2 * steps).growth)
    return 4 / 3 * _largest(gaps)


def _repeated(stretch: Callable[[Any], Any], z: Any) -> None:
    for _ in range(3):
        z = stretch(z)[0]
    np.asarray(z)  # wait for JAX


def spectrum() -> None:
    """Print the table. The peers' times are scaled up from three stretches."""
    W, z = (
        nrlib.random_couplings(N, J, rng=0),
        np.random.default_rng(0).random((N, VECTORS + 1)),
    )
    options = {"form": "current", "duration": DURATION, "rng": 0, "warn": False}
    ours = partial(nrlib.measure_spectrum, W, 0, VECTORS, **options)
    result = ours()
    for _ in range(round(WARM_UP / STRETCH)):
        z = _stretch(np, W, z, 0.5)[0]
    bias, biases = _own_bias(W, result.final_state, result.dt), _peer_biases(W, z)
    longest = max(dt for dt in biases if biases[dt] <= bias)
    print(f"\nMedian standard error: {np.median(result.exponents.stderr):.4f}")
    print("Biases of the peers:", {dt: f"{b:.1e}" for dt, b in biases.items()})

    jobs = {"nrlib": ours}
    with jax.enable_x64():
        for dt in longest, STEPS[-1]:
            compiled = partial(jax.jit(partial(_stretch, jnp, dt=dt)), jnp.asarray(W))
            jobs["NumPy", dt] = partial(_repeated, partial(_stretch, np, W, dt=dt), z)
            jobs["JAX", dt] = partial(_repeated, compiled, z)
        times = race(jobs, 3)
    own = times.pop("nrlib")
    header("Method", "Step", "Bias", "Seconds", "Ratio")
    row("nrlib", f"{result.dt:.2f}", f"{bias:.0e}", f"{own:.1f}", "")
    for (name, dt), time in times.items():
        whole = time * (WARM_UP + DURATION) / (3 * STRETCH)
        shown = f"{biases[dt]:.0e}" if dt in biases else "-"
        row(name, dt, shown, f"{whole:.0f}", f"{whole / own:.1f}×")
