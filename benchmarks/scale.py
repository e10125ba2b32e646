"""Memory, start-up, busy cores and Ctrl-C."""

import os
import signal
import subprocess
import sys
import time
import tracemalloc
from functools import partial
from typing import Any

from timing import header, race, row

import nrlib

measure = partial(nrlib.measure, sigma=0.1, dt=0.1, rng=0, warn=False)


def _peak(W: Any, **options: Any) -> int:
    tracemalloc.start()
    measure(W, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _python(script: str, **options: Any) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-c", script], **options)


def _memory() -> None:
    W = nrlib.random_couplings(20_000, 0.5, rng=0)
    short = {"duration": 6.4, "max_duration": 6.4}
    for rtol in 0.01, 0.001:
        share = _peak(W, rtol=rtol, **short) / W.nbytes
        row(f"Extra memory, dense N = 20,000, `rtol={rtol}`", f"{share:.2f} of W")
    W = nrlib.random_couplings(1000, 0.5, rng=0)
    ratio = _peak(W, duration=20_000) / _peak(W, duration=200)
    row("Memory for 100 times the duration", f"{ratio:.2f}×")


def _start_up() -> None:
    calls = {
        "measure": "nrlib.measure(nrlib.random_couplings(100, 0.5), 0.1, rtol=0.1)",
        "solve_stationary": "nrlib.solve_stationary(2, 0.1)",
    }
    jobs = {
        k: lambda v=v: _python(f"import nrlib; {v}").wait() for k, v in calls.items()
    }
    for name, taken in race(jobs).items():
        row(f"A second process, from launch to the end of `{name}`", f"{taken:.2f} s")


def _busy() -> None:
    job = partial(measure, nrlib.random_couplings(1000, 2.0, rng=0), duration=5000)
    idle = race({"idle": job}, 3)["idle"]
    hogs = [_python("while True: pass") for _ in range(os.cpu_count() or 1)]
    try:
        busy = race({"busy": job}, 3)["busy"]
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    row("Slowdown with every core busy, N = 1000", f"{busy / idle:.1f}×")


def _interrupt() -> None:
    script = """
import signal, nrlib
signal.signal(signal.SIGINT, signal.default_int_handler)
W = nrlib.random_couplings(4000, 2.0)
print(flush=True)
try:
    nrlib.measure(W, 0.1, duration=1e9)
except KeyboardInterrupt:
    print(flush=True)
"""
    with _python(script, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        process.stdout.readline()
        time.sleep(3)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.stdout.readline()
        row("From Ctrl-C to a stop, N = 4000", f"{time.perf_counter() - start:.2f} s")


def scale() -> None:
    """Print the table."""
    header("What", "Measured")
    for part in _memory, _start_up, _busy, _interrupt:
        part()
