"""Large networks, long runs, and a user at a terminal."""

import io
import signal
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import nrlib
from nrlib import _progress as progress


def test_a_sparse_network_too_large_to_be_dense():
    N = 100_000
    W = nrlib.random_couplings(N, 0.5, density=10 / N, sparse=True, rng=0)
    assert W.nnz == pytest.approx(10 * N, rel=0.01)
    s = nrlib.measure(W, 0.01, duration=40, dt=0.1, rng=0, warn=False)
    assert s.storage == "float32"
    assert s.entropy_production.mean == pytest.approx(1 - np.sqrt(0.75), rel=0.02)


def test_measure_keeps_no_trajectory():
    W, peaks = nrlib.random_couplings(100, 0.5, rng=0), []
    for duration in 200, 200, 20_000:
        tracemalloc.start()
        nrlib.measure(W, 0.1, duration=duration, dt=0.1, rng=0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 2 * peaks[1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_an_endless_run():
    script = """
import signal, nrlib
signal.signal(signal.SIGINT, signal.default_int_handler)
nrlib._progress.Progress.__call__ = lambda *_: print(flush=True)
nrlib.measure(nrlib.random_couplings(500, 2, rng=0), 0.1, duration=1e12, dt=0.1)
"""
    script = "import nrlib._progress" + script
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            for _ in range(3):
                process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("terminal", [True, False])
def test_a_bar_appears_only_for_someone_watching(monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    for name in [
        name for name in sys.modules if name.startswith(("tqdm", "ipykernel"))
    ]:
        monkeypatch.delitem(sys.modules, name)
    nrlib.measure([[0, -1], [1, 0]], 0.1, rng=0)
    assert ("measure: " in stream.getvalue()) == terminal
