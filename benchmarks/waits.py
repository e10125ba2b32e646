"""Quiet networks and the transient theory, beside the first release.

That release is read from the repository's history.
"""

import importlib
import io
import subprocess
import sys
import tarfile
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import header, race, row, seconds

import nrlib

RELEASE, SEEDS = "4df3edf", 16


def _cases() -> dict[str, tuple[Any, float, float, float]]:
    """Return W, sigma, rtol, and the longest duration to allow the release."""
    unsigned = np.random.default_rng(0).random((30, 30)) / 10
    outlier = nrlib.random_couplings(40, 0.6, rng=0) - 60 / 40
    return {
        "N = 400, J = 0.7": (nrlib.random_couplings(400, 0.7, rng=0), 0.01, 0.001, 1e5),
        "30 unsigned": (unsigned, 0.1, 0.002, 1e6),
        "One neuron": ([[0.5]], 0.1, 0.01, 2e6),
        "Symmetric pair": ([[0, 0.5], [0.5, 0]], 0.1, 0.01, 2e6),
        "N = 40, eigenvalue -60": (outlier, 0.1, 0.01, 1e4),
    }


def _quiet(release: Any) -> None:
    """Charge each side for the longer run that it would need to meet the tolerance."""
    header("Network", "Tolerance", "nrlib, s", "Its error", "Release, s", "Ratio")
    for name, (W, sigma, rtol, longest) in _cases().items():
        tight = nrlib.measure(W, sigma, rtol=rtol / 5, atol=2e-5, rng=SEEDS)
        exact = tight.entropy_production.mean
        tolerance, values = 1e-4 + rtol * abs(exact), []

        def run(library: Any, W=W, sigma=sigma, rtol=rtol, into=values, **options: Any):
            result = library.measure(W, sigma, rtol=rtol, warn=False, **options)
            into.append(result.entropy_production)

        time = np.mean([seconds(partial(run, nrlib, rng=k)) for k in range(SEEDS)])
        error = np.sqrt(np.mean([(value.mean - exact) ** 2 for value in values]))
        run(release, duration=10)  # compile
        before = np.mean(
            [
                seconds(partial(run, release, max_duration=longest, rng=k))
                * max(1, values[-1].stderr / tolerance) ** 2
                for k in range(2)
            ]
        )
        ratio = before / (time * max(1, error / tolerance) ** 2)
        row(
            name,
            f"{tolerance:.1e}",
            f"{time:.2f}",
            f"{error:.1e}",
            f"{before:.1f}",
            f"{ratio:.0f}×",
        )


def _transient(release: Any) -> None:
    """The error is the largest in the flow up to t = 10, against a tight solution."""
    header("J, σ", "nrlib, s", "Its error", "Release, s", "Its error", "Ratio")
    for J, sigma in (0.5, 0.1), (1.2, 0.01), (2, 0.01), (3, 0.5):
        with warnings.catch_warnings(action="ignore"):  # so that it tries every order
            exact = release.solve_transient(J, sigma, 10, rtol=1e-12)
        jobs = {f: partial(f.solve_transient, J, sigma, 50) for f in (nrlib, release)}
        times, cells = race(jobs, 3), []
        for library, job in jobs.items():
            path = job()
            _, ours, theirs = np.intersect1d(
                path.times, exact.times, return_indices=True
            )
            flow = exact.entropy_flow[theirs]
            error = np.abs(path.entropy_flow[ours] - flow) / (1 + np.abs(flow))
            cells += [f"{times[library]:.2f}", f"{error.max():.0e}"]
        row(f"{J}, {sigma}", *cells, f"{times[release] / times[nrlib]:.1f}×")
    time = race({0: partial(nrlib.least_heat_protocol, 0.5, 0.1, 16)}, 3)[0]
    print(f"\nleast_heat_protocol(0.5, 0.1, 16): {time:.1f} s")


def waits() -> None:
    """Print both tables."""
    command = "git", "archive", "--prefix=release/", f"{RELEASE}:nrlib"
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        sys.path.append(folder)
        release = importlib.import_module("release")
        _quiet(release)
        _transient(release)
