"""The stationary solver, and one step of the simulator, against their peers."""

from functools import partial

import numpy as np
from peers import BLOCK, SIMULATORS, any_model_with_jax, scipy_stationary, with_scipy
from scipy import special
from timing import header, race, row, steps_taken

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
    grid = J[::25, ::25], sigma[::25, ::25]
    taken = race({"": lambda: nrlib.solve_stationary(*grid).lyapunov_exponent})[""]
    print(f"\nThe Lyapunov exponent: {1e3 * taken / grid[0].size:.2f} ms a point")


def step() -> None:
    """Time whole calls of `measure`, packing and all, for each step that they take."""
    header("N", "nrlib, µs a step", *SIMULATORS, "Ratio")
    for N, blocks in (200, 2000), (1000, 200), (4000, 15):
        W, steps = nrlib.random_couplings(N, 2.0, rng=0), blocks * BLOCK
        options = {"duration": steps / 5, "dt": 0.1, "rng": 0, "warn": False}
        ours = partial(nrlib.measure, W, 0.5, **options)
        jobs = {
            k: partial(f(W, 0.5, 0.01, 0, blocks), 0) for k, f in SIMULATORS.items()
        }
        times = race(jobs | {"ours": ours})
        each = times["ours"] / steps_taken(ours)
        peers = [times[name] / steps for name in SIMULATORS]
        row(
            N,
            *(f"{time * 1e6:,.1f}" for time in [each, *peers]),
            f"{min(peers) / each:.1f}×",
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
            times = race(jobs)
            peer, path = times["JAX"] / steps, times["simulate"] / steps
            each = times["measure"] / steps_taken(jobs["measure"])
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
        times = race(
            {"ours": ours, "SciPy": partial(with_scipy(W, 0.1, 0.01, steps), 0)}, 3
        )
        each = times["ours"] / steps_taken(ours)
        peer = times["SciPy"] / steps
        row(f"{N:,}", f"{each * 1e3:.2f}", f"{peer * 1e3:.2f}", f"{peer / each:.1f}×")
