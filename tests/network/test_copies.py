"""Copies of a network that share a reading of W, and sparse tiles."""

import numba
import numpy as np
import pytest
from exact_networks import plain_steps
from scipy import sparse
from test_steppers import couplings, many_threads, start

import nrlib
from nrlib.network.run import rules
from nrlib.network.steppers import FusedStepper, PlainStepper


@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("rtol, accuracy", [(0.01, 1e-3), (0.001, 1e-6)])
def test_each_copy_follows_the_equation_from_its_own_state(form, rtol, accuracy):
    W, model = couplings("gaussian", 259), {"form": form, "tau": 0.7, "bias": 0.2}
    run = start(W, 0.3, 0.1, rtol=rtol, **model)
    run.set_copies(4)
    run.advance(100)
    x, u, du = run._state.copy()
    means, paths = run.advance(10, 2, substeps=0), []
    assert np.abs(np.corrcoef(x - x.mean(axis=0))[0, 1:] + 1 / 3).max() < 0.4
    for copy in range(4):
        alone = start(W, 0, 0.1, kind=PlainStepper, **model)
        alone._state[:, 0] = x[copy], u[copy], du[copy]
        paths.append(alone.advance(10, 2))
    for name in vars(means).keys() - {"power"}:
        expected = np.mean([getattr(path, name) for path in paths], axis=0)
        np.testing.assert_allclose(
            getattr(means, name), expected, 0, accuracy, True, name
        )
    expected = np.hstack([path.power for path in paths])
    np.testing.assert_allclose(means.power, expected, rtol=10 * accuracy)


def test_copies_have_independent_noise_which_a_twin_shares():
    run = start(1e-9 * couplings("gaussian", 1000), 2**0.5, 50.0, 0.0)
    run.set_copies(4)
    twin = run.twin(25.0)
    run.advance(3, substeps=2), twin.advance(6)
    np.testing.assert_allclose(run.force, twin.force, atol=1e-7)
    assert np.abs(np.cov(run.force) - np.eye(4)).max() < 5 * np.sqrt(2 / 1000)


@pytest.fixture
def copies(monkeypatch):
    """A list of the numbers of copies that were asked for."""
    asked, original = [], FusedStepper.set_copies

    def spy(self, count):
        asked.append(count)
        original(self, count)

    monkeypatch.setattr(FusedStepper, "set_copies", spy)
    return asked


def test_error_bars_cover_in_chaos(copies, monkeypatch):
    """The reference is one long path, at a third of the step."""
    W = nrlib.random_couplings(256, 2.5, rng=0)
    exact = nrlib.measure(W, 0.5, duration=20_000, dt=0.02, rng=0).entropy_production
    assert 4 not in copies
    monkeypatch.setattr(rules, "look_steps", lambda *_: 0)
    runs = [nrlib.measure(W, 0.5, rtol=0.02, rng=k) for k in range(60)]
    assert copies.count(4) >= 50
    s = [run.entropy_production for run in runs]
    z = np.array([(one.mean - exact.mean) / one.stderr for one in s])
    print(f"covers {np.mean(np.abs(z) <= 2):.3f}, z {z.mean():.2f} ± {z.std():.2f}")
    assert np.mean(np.abs(z) <= 2) >= 0.85 and 0.7 < z.std() < 1.3


def test_copies_on_different_attractors_are_noticed():
    power = 1 + 0.1 * np.random.default_rng(0).standard_normal((500, 32, 4))
    assert np.mean([rules.copies_agree(run) for run in power]) > 0.99
    assert not any(rules.copies_agree(run * [1, 1, 1, 0.7]) for run in power)


def test_a_slow_mode_that_short_batches_hide_widens_the_error_bar():
    """Each copy has fast noise, and an offset that changes once in 16 batches."""
    rng = np.random.default_rng(0)
    fast = rng.standard_normal((300, 64, 4))
    slow = 0.5 * rng.standard_normal((300, 4, 4)).repeat(16, axis=1)
    plain, hiding = (
        np.mean([rules.hidden_by_copies(run) ** 2 for run in runs])
        for runs in (fast, fast + slow)
    )
    assert plain < 0.5 < 1 < hiding


def test_copies_that_disagree_give_way_to_one_path(copies, monkeypatch):
    monkeypatch.setattr(rules, "copies_agree", lambda power: False)
    result = nrlib.measure(nrlib.random_couplings(1000, 2.0, rng=0), 0.5, rng=0)
    assert result.converged and 4 in copies and copies[-1] == 1


@pytest.mark.parametrize("form", ["rate", "current"])
def test_sparse_tiles_follow_the_equation(form):
    N = 20_483  # its last tile has three rows
    W = nrlib.random_couplings(N, 1.5, density=8 / N, sparse=True, rng=0)
    W += sparse.eye_array(N, k=1) / 9 + sparse.eye_array(N, k=1 - N) / 9  # one loop
    run = start(W, 0, 0.1, form=form, tangent=True)
    plain = start(W, 0, 0.1, form=form, tangent=True, kind=PlainStepper)
    plain._state = run._state.copy()
    np.testing.assert_allclose(
        run.advance(2, 5).growth, plain.advance(2, 5).growth, atol=1e-6
    )

    W = sparse.diags_array(1.0 * (np.arange(N) // 2048 != 3)) @ W  # one tile is empty
    run = start(W, 0, 0.1, form=form)
    expected, _ = plain_steps(W, run.x0, np.zeros(20), 0.1, form=form)
    assert run.storage == "float32"
    np.testing.assert_allclose(run.advance(1, 20).x, expected, atol=1e-5)


def test_weights_beyond_the_range_of_a_tile_stay_exact():
    W = sparse.diags_array(np.r_[1e-40, np.ones(19_998)], offsets=-1).tocsr()
    assert start(W, 0.1, 0.1).storage == "float64"


@many_threads
@pytest.mark.parametrize(
    "N, density, options",
    [
        (1000, 1, {}),  # copies
        (203, 1, {"gain": 0.3, "rtol": 0.001}),  # a control variate
        (30_000, 1e-3, {"duration": 4, "max_duration": 4, "dt": 0.1}),  # tiles
    ],
)
def test_the_thread_count_changes_nothing(N, density, options):
    W = nrlib.random_couplings(N, 2.0, density=density, sparse=density < 1, rng=0)
    threads, results = numba.get_num_threads(), []
    try:
        for count in 1, threads:
            numba.set_num_threads(count)
            results.append(
                nrlib.measure(W, 0.3, rng=0, warn=False, **options).by_neuron.mean
            )
    finally:
        numba.set_num_threads(threads)
    np.testing.assert_array_equal(*results)
