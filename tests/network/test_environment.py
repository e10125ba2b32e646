"""The library among a user's other tools and settings."""

import ast
import os
import re
import runpy
import shutil
import subprocess
import sys
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from llvmlite.binding import llvm_version_info
from scipy import sparse

import nrlib
from nrlib._source import FINGERPRINTS

PACKAGE = Path(nrlib.__file__).parent
PARTS = "theory", "network", "recording"


def python(script, cwd=None, **variables):
    command = [sys.executable, "-W", "error", "-c", script]
    return subprocess.check_output(
        command, cwd=cwd, env=os.environ | variables, text=True
    )


@pytest.mark.parametrize("part", PARTS)
def test_the_three_parts_never_import_each_other(part):
    names = set()
    for path in (PACKAGE / part).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [getattr(node, "module", None), *(a.name for a in node.names)]
                names.update(word for m in modules if m for word in m.split("."))
    assert "_checks" in names
    public = {path.stem for path in PACKAGE.glob("[a-z]*.py")}
    assert not names & ({*PARTS, *public} - {part})


def test_a_part_s_caches_outlive_edits_to_what_it_does_not_import(tmp_path):
    """These fingerprints name the compiled kernels, and key the caches of sweeps."""
    copy = shutil.copytree(PACKAGE, tmp_path / "nrlib")

    def changed_by(name):
        before = runpy.run_path(copy / "_source.py")["FINGERPRINTS"]
        with open(copy / name, "a") as file:
            file.write("\n")
        after = runpy.run_path(copy / "_source.py")["FINGERPRINTS"]
        return {part for part in before if before[part] != after[part]}

    for name in "data/explorer/live.js", "data/explorer/panels.css", "book.mplstyle":
        assert changed_by(name) == set()
    assert changed_by("plotting.py") == changed_by("recording/infer.py") == set()
    assert changed_by("theory/stationary/roots.py") == {"theory"}
    assert changed_by("network/fast/lanes.py") == {"network"}
    assert changed_by("_transfer.py") == {"theory", "network"}


def test_an_edit_to_inlined_code_reaches_the_compiled_kernel(tmp_path):
    """As when pip installs a new version over numba's cache of the old one."""
    copy = shutil.copytree(PACKAGE, tmp_path / "nrlib")
    script = """
import nrlib
print(nrlib.measure([[0]], 1, duration=1e4, dt=0.1, rng=0).second_moment.mean)
"""
    settings = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    before = float(python(script, tmp_path, **settings))
    assert list(copy.rglob(f"*{FINGERPRINTS['network']}*.nbi"))
    lanes = copy / "network/fast/lanes.py"
    lanes.write_text(lanes.read_text().replace('"llvm.sqrt"', '"llvm.fabs"'))
    # The normal numbers then have the variance <r^4> / 2 = 4.
    assert before == pytest.approx(0.5, rel=0.1)
    assert float(python(script, tmp_path, **settings)) == pytest.approx(2, rel=0.1)


def test_two_processes_that_compile_at_once_keep_their_kernels_apart(tmp_path):
    """Each saves another signature, having read the index before the other wrote it."""
    (tmp_path / "kernel.py").write_text("""
from nrlib._jit import jit

def halve(x):
    return x[0] / 2

halve.__module__ = "nrlib.theory.kernel"
compiled = jit()(halve)
halve.__module__ = __name__
""")
    script = """
import numpy as np
from numba.core.caching import IndexDataCacheFile
from kernel import compiled
if {racing}:
    IndexDataCacheFile._load_index = lambda self: dict()
if {late}:  # its index was overwritten by the other's, but its data came last
    IndexDataCacheFile._save_index = lambda self, overloads: None
print(compiled(np.array([3], "{kind}")), len(compiled.stats.cache_hits))
"""
    for kind, racing, late, hits in [
        ("int64", True, False, 0),
        ("float64", True, True, 0),
        ("int64", False, False, 1),
    ]:
        call = script.format(kind=kind, racing=racing, late=late)
        assert python(call, tmp_path, NUMBA_CACHE_DIR="") == f"1.5 {hits}\n"


@pytest.mark.skipif(llvm_version_info < (17,), reason="it needs typed pointers")
def test_the_kernel_s_memory_access_needs_no_typed_pointers():
    """llvmlite is to drop them. Here every pointer of ours has lost its type."""
    python("""
import numba, numpy as np
from unittest.mock import Mock, patch
from llvmlite import ir
from nrlib.network.fast import lanes

def untyped(context, builder, address, kind=None):
    return builder.inttoptr(builder.ptrtoint(address, ir.IntType(64)), ir.PointerType())

def address(context, builder, kind, array, index, find=lanes._address):
    typed = context.make_array(kind)(context, builder, array).data
    first = untyped(context, builder, typed)
    with patch.object(context, "make_array", lambda _: lambda *_: Mock(data=first)):
        return find(context, builder, kind, array, index)

lanes._pointing_to = untyped
lanes._address = address

@numba.njit
def use(table, rows, out, counter):
    lanes.prefetch(table, 0)
    lanes.store(out, 0, lanes.gather(table, lanes.load(rows, 0))[1])
    lanes.publish(counter, 1, lanes.observe(counter, 0) + 1)

table, rows = np.arange(64.0).reshape(16, 4), np.arange(16)[::-1].copy()
out, counter = np.empty(16), np.array([7, 0])
use(table, rows, out, counter)
assert (out == table[rows, 1]).all() and counter[1] == 8
""")


def test_calls_from_several_threads_leave_the_warning_filters_alone():
    """A filter that is set and put back in two threads can stay for good."""
    W = nrlib.random_couplings(40, 0.5, rng=0)
    calls = [
        lambda: nrlib.solve_linear(W, 0.1).entropy_production,
        lambda: nrlib.measure(W, 0.1, rng=0).entropy_production.mean,
        lambda: nrlib.simulate(W, 0.1, 5, rng=0).heat[-1],
        lambda: nrlib.least_heat_protocol(0.1, 0.3, 1).heat,
        lambda: nrlib.solve_populations(1.5, 0.3).lyapunov_exponent,
    ]
    alone, before = [call() for call in calls], list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda call: call(), 3 * calls))
    assert warnings.filters == before and together == pytest.approx(3 * alone)
    for path in PACKAGE.rglob("*.py"):
        assert not re.search(
            "catch_warnings|filterwarnings|simplefilter", path.read_text()
        )


def test_the_simulator_runs_without_compilation():
    script = """
import nrlib
W = nrlib.random_couplings(40, 0.5, rng=0)
s = nrlib.measure([[0, -1], [1, 0]], 0.01, rtol=0.08, rng=0).entropy_production
print(s.mean, s.stderr, nrlib.measure_lyapunov([[0.5]], 0, rng=0).mean)
print(*nrlib.simulate(W, 0, 2, dt=0.05, form="current", rng=0).final_state)
"""
    s, stderr, exponent, *x = map(float, python(script, NUMBA_DISABLE_JIT="1").split())
    assert abs(s - 1) < 5 * stderr < 0.5
    assert exponent == pytest.approx(-0.5, abs=0.00125)
    W = nrlib.random_couplings(40, 0.5, rng=0)
    compiled = nrlib.simulate(W, 0, 2, dt=0.05, form="current", rng=0)
    np.testing.assert_allclose(x, compiled.final_state, rtol=0, atol=1e-13)


def test_a_run_leaves_the_start_method_alone():
    python(
        """
import multiprocessing, sys, nrlib, nrlib._progress
nrlib._progress.DELAY, sys.stderr.isatty = 0, lambda: True
nrlib.measure(nrlib.random_couplings(600, 0.5, rng=0), 0.1, rng=0)
assert "tqdm" in sys.modules
multiprocessing.set_start_method("spawn")
""",
        TQDM_DISABLE="",
    )


def test_the_memory_limit_can_be_moved(monkeypatch):
    W = nrlib.random_couplings(2000, 0.5, rng=0)
    monkeypatch.setenv("NRLIB_MEMORY_GIB", "0.005")
    for call in (
        lambda: nrlib.measure(W, 0.1),
        lambda: nrlib.measure(sparse.csr_array((2000, 2000)), 0.1),
        lambda: nrlib.measure_lyapunov(W, 0.1),
        lambda: nrlib.simulate(W.astype(np.float32), 0.1, 0.1, dt=0.1),
        lambda: nrlib.random_couplings(2000, 0.5),
    ):
        with pytest.raises(ValueError, match="limit is 0.005 GiB.*NRLIB_MEMORY_GIB"):
            call()
    monkeypatch.setenv("NRLIB_MEMORY_GIB", "2000")
    with pytest.raises(ValueError, match="limit is 2000 GiB"):
        nrlib.random_couplings(10**6, 1)
    monkeypatch.setenv("NRLIB_MEMORY_GIB", "lots")
    with pytest.raises(ValueError, match="NRLIB_MEMORY_GIB must be a positive number"):
        nrlib.random_couplings(10, 1)


@pytest.mark.parametrize("call", [nrlib.measure, nrlib.measure_lyapunov])
@pytest.mark.parametrize("N, density", [(3000, 1), (30_000, 3e-4)])
def test_a_run_that_is_accepted_stays_within_the_limit(monkeypatch, call, N, density):
    """The limit is raised in steps of a tenth, until the call accepts it."""
    W = nrlib.random_couplings(N, 0.5, density=density, sparse=density < 1, rng=0)
    options = {"duration": 6.4, "max_duration": 6.4, "dt": 0.1, "warn": False}
    call(W[:200, :200], 0.1, **options)  # compile
    for limit in 0.01 * 1.1 ** np.arange(60):
        monkeypatch.setenv("NRLIB_MEMORY_GIB", str(limit))
        tracemalloc.start()
        try:
            call(W, 0.1, **options)
            peak = tracemalloc.get_traced_memory()[1] / 2**30
            break
        except ValueError as error:
            assert "NRLIB_MEMORY_GIB" in str(error)
        finally:
            tracemalloc.stop()
    assert limit / 2 < peak <= limit


def test_an_estimate_formats_and_converts():
    s = nrlib.measure([[0, -1], [1, 0]], 0.01, rng=0)
    assert float(s.entropy_production) == s.entropy_production.mean
    assert f"{nrlib.Estimate(1234.5, 0.3):.2e}" == "1.23e+03 ± 3.00e-01"
    assert f"{nrlib.Estimate(1.5, 0.25)}" == "1.5 ± 0.25"
    assert f"{nrlib.measure_lyapunov([[0]], 0):.3f}" == "-1.000 ± 0.000"
    with pytest.raises(TypeError, match="many values"):
        float(s.by_neuron)


def test_the_version_is_the_one_to_cite():
    root = Path(__file__).parents[2]
    assert f"version: {nrlib.__version__}\n" in (root / "CITATION.cff").read_text()
    assert f"## {nrlib.__version__}\n" in (root / "CHANGELOG.md").read_text()


@pytest.mark.parametrize("terminal, notices", [(True, 1), (False, 0)])
def test_compiling_is_announced_once_to_someone_watching(tmp_path, terminal, notices):
    script = f"""
import io, sys, nrlib, nrlib._progress
nrlib._progress.DELAY, sys.stderr = 0.05, io.StringIO()
sys.stderr.isatty = lambda: {terminal}
nrlib.solve_transient(1, 0.1, 0.1)
print(sys.stderr.getvalue().count("compiling"))
"""
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "TQDM_DISABLE": ""}
    assert int(python(script, **variables)) == notices
    if terminal:  # the next process finds the compiled code
        assert int(python(script, **variables)) == 0
