"""The stationary solver, and one step of the simulator, against their peers."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numba
import numpy as np
from peers import BLOCK, SIMULATORS, any_model_with_jax, scipy_stationary, with_scipy
from scipy import special
from timing import header, race, row

import nrlib


def solver() -> None:
    """Time a million points, and SciPy on a sample of them."""
    J, sigma = np.meshgrid(np.geomspace(0.1, 100, 1000), np.geomspace(1e-3, 1, 1000))
    sample = np.random.default_rng(0).choice(J.size, 200)

    def ours() -> np.ndarray:
        return nrlib.solve_stationary(J, sigma).entropy_production

    def scipy() -> list[float]:
        return [scipy_stationary(J.flat[k], sigma.flat[k]) for k in sample]

    np.testing.assert_allclose(ours().flat[sample], scipy(), rtol=1e-6)
    times = race({"ours": ours, "scipy": scipy})
    each, peer = times["ours"] / J.size, times["scipy"] / len(sample)
    header("nrlib, µs a point", "SciPy", "Ratio")
    row(f"{each * 1e6:.3f}", f"{peer * 1e6:,.0f}", f"{peer / each:,.0f}×")


@numba.njit(nogil=True)
def _read(words: np.ndarray, passes: int) -> int:
    result = np.int32(0)
    for _ in range(passes):
        for k in range(len(words)):
            result = np.int32(result ^ words[k])
        words[0] = result
    return result


def _stream(parts: list[np.ndarray], passes: int) -> None:
    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(_read, parts, [passes] * len(parts)))


def step() -> None:
    """Time whole calls of `measure`, packing and all, for each step that they take."""
    header("N", "nrlib, µs a step", *SIMULATORS, "Ratio", "GB/s", "Share of bandwidth")
    for N, blocks in (200, 2000), (1000, 200), (4000, 15):
        W, steps = nrlib.random_couplings(N, 2.0, rng=0), blocks * BLOCK
        ours = partial(nrlib.measure, W, 0.5, duration=steps / 5, dt=0.1, rng=0)
        result = ours(warn=False)
        jobs = {
            k: partial(f(W, 0.5, 0.01, 0, blocks), 0) for k, f in SIMULATORS.items()
        }
        # The bandwidth is that of a plain read of as many bytes, on every thread.
        size, threads = (
            N * N * np.dtype(result.storage).itemsize,
            numba.get_num_threads(),
        )
        parts = [np.ones(size // 4 // threads, np.int32) for _ in range(threads)]
        times = race(jobs | {"ours": ours, "read": partial(_stream, parts, steps)})
        each = times["ours"] / ((result.duration + result.warmup) / result.dt)
        peers = [times[name] / steps for name in SIMULATORS]
        row(
            N,
            *(f"{time * 1e6:,.1f}" for time in [each, *peers]),
            f"{min(peers) / each:.1f}×",
            f"{size / each / 1e9:.0f}",
            f"{times['read'] / steps / each:.0%}",
        )


def models() -> None:
    """Time whole calls for each step, with uneven biases and time constants.

    The loose `atol` keeps `measure` from adding a control variate to its steps.
    """
    softplus = nrlib.Transfer(lambda h: np.logaddexp(h, 0), special.expit)
    header("N", "Model", "JAX, µs a step", "`measure`", "Ratio", "`simulate`", "Ratio")
    for N, blocks in (200, 400), (1000, 40):
        W, steps = nrlib.random_couplings(N, 0.9, rng=0), blocks * BLOCK
        uneven = {"bias": np.linspace(-1, 1, N), "tau": np.linspace(1, 2, N)}
        for form, transfer in [
            ("rate", "logistic"),
            ("current", "tanh"),
            ("current", "relu"),
            ("rate", softplus),
        ]:
            model = uneven | {"form": form, "transfer": transfer}
            shared = model | {
                "duration": steps / 20,
                "dt": 0.05,
                "rng": 0,
                "warn": False,
            }
            jobs = {
                "JAX": partial(any_model_with_jax(W, 0.5, 0.05, blocks, **model), 0),
                "measure": partial(nrlib.measure, W, 0.5, atol=1, **shared),
                "simulate": partial(nrlib.simulate, W, 0.5, interval=1, **shared),
            }
            result, times = jobs["measure"](), race(jobs)
            peer, path = times["JAX"] / steps, times["simulate"] / steps
            each = times["measure"] / ((result.duration + result.warmup) / result.dt)
            row(
                N,
                f"{form}, {transfer if isinstance(transfer, str) else 'a `Transfer`'}",
                f"{peer * 1e6:.1f}",
                *(f"{each * 1e6:.1f}", f"{peer / each:.1f}×"),
                *(f"{path * 1e6:.1f}", f"{peer / path:.1f}×"),
            )


def sparse() -> None:
    """Time whole calls of `measure` for each step, with 100 inputs a neuron."""
    header("N", "nrlib, ms a step", "SciPy", "Ratio")
    for N in 10_000, 30_000, 100_000:
        W = nrlib.random_couplings(N, 0.5, density=100 / N, sparse=True, rng=0)
        options = {
            "duration": 1.5e7 / max(N, 50_000),
            "dt": 0.1,
            "rng": 0,
            "warn": False,
        }
        ours, steps = partial(nrlib.measure, W, 0.1, **options), 15_000_000 // N
        result = ours()
        times = race(
            {"ours": ours, "SciPy": partial(with_scipy(W, 0.1, 0.01, steps), 0)}, 3
        )
        each = times["ours"] / ((result.duration + result.warmup) / result.dt)
        peer = times["SciPy"] / steps
        row(f"{N:,}", f"{each * 1e3:.2f}", f"{peer * 1e3:.2f}", f"{peer / each:.1f}×")
