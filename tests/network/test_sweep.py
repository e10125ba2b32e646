"""Sweeps: rows that stand alone, the cache, and workers."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import pandas as pd
import pytest

import nrlib
from nrlib.network import sweep as ensembles
from nrlib.network.steppers.fused.team import thread_limit

GRID = {"N": [20, 40], "J": [0.5, 2], "sigma": 0.5, "draws": 2, "duration": 200}


@pytest.fixture(scope="module")
def table():
    return nrlib.sweep(**GRID, seed=1)


@pytest.fixture
def measured(monkeypatch):
    """The points that this process goes on to measure."""
    points, measure_point = [], ensembles._measure_point

    def spy(point, settings):
        points.append(point)
        return measure_point(point, settings)

    monkeypatch.setattr(ensembles, "_measure_point", spy)
    return points


def test_the_table_is_tidy(table):
    assert len(table) == table.entropy_production.nunique() == 8
    assert list(table) == [
        *("N", "J", "sigma", "reciprocity", "transfer", "draw", "converged", "settled"),
        *("entropy_production", "entropy_production_stderr"),
        *("second_moment", "second_moment_stderr"),
    ]


def test_a_row_depends_only_on_the_seed_and_its_parameters(table):
    grid = GRID | {"N": 40.0, "J": [3, 2.0, 0.5], "draws": 3, "reciprocity": [0.5, 0]}
    other = nrlib.sweep(**grid, seed=1)
    assert len(table.merge(other)) == 4
    assert table.merge(nrlib.sweep(**GRID, seed=2)).empty


def test_an_unseeded_sweep_can_be_repeated():
    first = nrlib.sweep(**GRID)
    pd.testing.assert_frame_equal(first, nrlib.sweep(**GRID, seed=first.attrs["seed"]))


def test_workers_change_nothing(table):
    pd.testing.assert_frame_equal(
        nrlib.sweep(**GRID, seed=1, n_jobs=2), table, check_exact=True
    )


def test_workers_take_one_thread_each(monkeypatch):
    monkeypatch.setattr(
        ensembles, "_measure_point", lambda *_: {"threads": thread_limit()}
    )
    with joblib.parallel_config(backend="threading", n_jobs=2):
        assert set(nrlib.sweep(**GRID).threads) == {1}
    assert set(nrlib.sweep(**GRID).threads) == {thread_limit()}


def test_a_dask_cluster(table, measured, tmp_path):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        remote = nrlib.sweep(**GRID, seed=1, cache=tmp_path)
    pd.testing.assert_frame_equal(remote, table, check_exact=True)
    nrlib.sweep(**GRID, seed=1, cache=tmp_path)
    assert not measured


def test_a_killed_sweep_resumes(table, measured, tmp_path):
    script = f"""
import os, nrlib
from nrlib.network import sweep as ensembles
calls, measure_point = [], ensembles._measure_point
def dying(*args):
    calls.append(args)
    return measure_point(*args) if len(calls) <= 5 else os._exit(9)
ensembles._measure_point = dying
nrlib.sweep(**{GRID}, seed=1, cache={str(tmp_path)!r})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    resumed = nrlib.sweep(**GRID, seed=1, cache=tmp_path)
    pd.testing.assert_frame_equal(resumed, table, check_exact=True)
    assert len(measured) == 3


@pytest.mark.parametrize(
    "change", [{"seed": 2}, {"rtol": 0.02}, {"duration": 100}, {"lyapunov": True}]
)
def test_the_cache_tells_settings_apart(measured, tmp_path, change):
    call = {"N": 20, "J": 0.5, "sigma": 0.5, "duration": 200, "seed": 1}
    for options in call, call, call | change:
        nrlib.sweep(**options, cache=tmp_path)
    assert len(measured) == 2


def test_a_changed_library_serves_no_old_rows(tmp_path):
    package = Path(nrlib.__file__).parent
    copy = shutil.copytree(package, tmp_path / "nrlib")
    script = """
import nrlib
from nrlib.network import sweep as ensembles
ensembles._measure_point = lambda *_: {"value": VALUE}
print(nrlib.sweep(N=2, J=1, sigma=1, seed=0, cache="rows").value[0])
"""

    def value(fresh):
        command = [sys.executable, "-c", script.replace("VALUE", str(fresh))]
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return int(subprocess.check_output(command, cwd=tmp_path, env=env))

    assert (value(1), value(2)) == (1, 1)
    with open(copy / "_transfer.py", "a") as source:
        source.write("# edited\n")
    assert value(3) == 3


@pytest.mark.parametrize(
    "change, message",
    [
        ({"cache": "rows"}, "cache needs a seed"),
        ({"J": [1, -1]}, "J must"),
        ({"J": []}, "J must"),
        ({"sigma": [0.1, 0]}, "sigma must"),
        ({"N": [10, 10**6]}, "N = 1000000"),
        ({"transfer": ["tanh", "sine"]}, "transfer must"),
        ({"draws": 10**9}, "draws"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(measured, change, message):
    with pytest.raises(ValueError, match=message):
        nrlib.sweep(**GRID | change)
    assert not measured
