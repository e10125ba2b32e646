"""`measure_spectrum` against eigenvalues, the sum rule, and other integrators."""

import numpy as np
import pytest
from exact_networks import jacobian
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse

import nrlib
from nrlib.network.fast.team import one_thread
from nrlib.network.spectrum import totals


def close(exponents, exact):
    assert exponents.stderr.max() <= 0.005
    assert np.all(np.diff(exponents.mean) <= 0)
    assert np.all(np.abs(exponents.mean - exact) < 4 * exponents.stderr)


@settings(derandomize=True, deadline=None, max_examples=6)
@given(st.integers(1, 45), st.sampled_from(["rate", "current"]), st.integers(0, 10**6))
def test_a_linear_networks_exponents_are_its_eigenvalues(N, form, seed):
    W = nrlib.random_couplings(N, 1, rng=seed)
    tau = np.random.default_rng(seed).uniform(0.5, 1, N)
    model = {"transfer": "linear", "form": form, "tau": tau, "gain": 0.5}
    result = nrlib.measure_spectrum(W, 0.1, N, **model, atol=0.005, rng=seed)
    rates = np.linalg.eigvals((0.5 * W - np.eye(N)) / tau[:, None]).real
    close(result.exponents, np.sort(rates)[::-1])
    assert result.converged and result.dimension.mean == result.ks_entropy.mean == 0


@pytest.mark.parametrize(
    "W, exact",
    [
        (3 * np.eye(60, k=1), [-1] * 60),
        ([[-20, 0], [5, 0.5]], [-0.5, -21]),
        ([[0, -8], [8, 0]], [-1, -1]),
        (sparse.diags_array(np.linspace(0.8, -1, 40)), np.linspace(-0.2, -2, 40)),
    ],
)
def test_chains_stiffness_and_fast_rotation(W, exact):
    result = nrlib.measure_spectrum(W, 0.1, len(exact), transfer="linear", rng=0)
    close(result.exponents, exact)


@pytest.mark.parametrize("form", ["rate", "current"])
def test_the_exponents_add_up_to_the_mean_divergence(form):
    W, tau = nrlib.random_couplings(50, 3, rng=0), np.linspace(1, 2, 50)
    options = {"form": form, "tau": tau, "duration": 300, "warn": False, "rng": 0}
    result = nrlib.measure_spectrum(W, 0.3, 50, **options)
    assert abs(result.exponents.mean.sum() + np.sum(1 / tau)) < 50 * 0.0025 / 4


def test_a_limit_cycle_has_one_zero_and_the_dimension_one():
    W = np.array([[2.0, -2], [2, 2]])
    for seed in range(4):
        result = nrlib.measure_spectrum(W, 0, rng=seed)
        assert result.dimension.mean == 1
        assert result.ks_entropy.mean <= result.ks_entropy.stderr < 0.005
    run = nrlib.simulate(W, 0, 1000, x0=result.final_state, dt=0.02)
    divergence = np.mean([np.trace(jacobian(W, x)) for x in run.states[::7]])
    close(result.exponents, [0, divergence])


def test_a_noisy_bystander_leaves_the_cycle_its_dimension():
    result = nrlib.measure_spectrum(
        linalg.block_diag([[2, -2], [2, 2]], 0), [0, 0, 1], rng=0
    )
    assert result.dimension.mean == 1
    assert result.ks_entropy.mean <= result.ks_entropy.stderr < 0.005


def summarise(rates, error, N):
    errors = np.full(len(rates), error)
    return totals(
        np.array(rates), errors, 0 * errors, sum_errors=errors, N=N, flows=True
    )


def test_weak_chaos_is_not_taken_for_a_torus():
    _, entropy, dimension = summarise([0.045, 0, -0.03, -0.1], 0.018, 100)
    assert_allclose([entropy.mean, dimension.mean], [0.045, 3.15])
    assert entropy.stderr > 0.015 and dimension.stderr > 0.1


def test_a_slow_approach_to_rest_has_the_dimension_zero():
    result = nrlib.measure_spectrum([[0.999]], 0, transfer="linear", x0=0.0)
    assert result.dimension.mean == 0


def test_motion_that_noise_drives_is_no_cycle():
    """The exponents are -0.0005 and -1, and the slow neuron has no noise of its own."""
    W = [[0, 0], [1, 0.9995]]
    result = nrlib.measure_spectrum(W, [0.3, 0], transfer="linear", rng=0)
    assert result.converged and result.dimension.mean == 0


def test_a_chaotic_spectrum_against_runge_kutta():
    W, dt, rng = nrlib.random_couplings(150, 4, rng=0), 0.25, np.random.default_rng(0)

    def motion(z):
        rate = np.tanh(z[:, :1])
        return W @ np.hstack([rate, (1 - rate**2) * z[:, 1:]]) - z

    z, logs = rng.standard_normal((150, 9)), []
    for _ in range(2100):
        for _ in range(4):
            a = motion(z)
            b = motion(z + dt / 2 * a)
            c = motion(z + dt / 2 * b)
            z += dt / 6 * (a + 2 * b + 2 * c + motion(z + dt * c))
        z[:, 1:], R = linalg.qr(z[:, 1:], mode="economic")
        logs.append(np.log(np.abs(R.diagonal())))
    parts = np.reshape(logs[100:], (20, -1, 8)).mean(axis=1)
    result = nrlib.measure_spectrum(
        W, 0, 8, form="current", x0=z[:, 0], rng=0, warn=False
    )
    error = np.hypot(result.exponents.stderr, parts.std(axis=0) / 19**0.5)
    assert parts[:, 0].mean() > 0.05 and error.max() < 0.012
    assert np.all(np.abs(result.exponents.mean - parts.mean(axis=0)) < 4 * error)


def test_clarks_spectrum():
    """D. G. Clark's network of 4,096 at J = 3 without noise, in the classic model.

    The values are from github.com/davidclark1/rnn-lyapunov, in the file
    data/network/flow_g3_rk4dt0.1_N4096_k1024_seed0.json. His 41st, 123rd and 246th
    exponents lie at the same shares of N as our 10th, 30th and 60th.
    """
    theirs, rows = [0.142, -0.004, -0.185, 0.003135, 0.06094], []
    for seed in range(3):
        W = nrlib.random_couplings(1000, 3, rng=seed)
        options = {"form": "current", "duration": 150, "dt": 0.15, "warn": False}
        result = nrlib.measure_spectrum(W, 0, **options, rng=seed)
        totals = result.ks_entropy.mean / 1000, result.dimension.mean / 1000
        rows.append([*result.exponents.mean[[9, 29, 59]], *totals])
        assert 55 < len(result.exponents.mean) < 130
    # A network of 1,000 differs from the next, and from a larger one, by this much.
    scatter = np.array([0.015, 0.015, 0.015, 0.0004, 0.004])
    assert np.all(np.abs(np.mean(rows, axis=0) - theirs) < scatter)


def test_a_run_that_is_cut_short_has_not_converged():
    W = nrlib.random_couplings(60, 4, rng=0)
    with pytest.warns(nrlib.ConvergenceWarning, match="allow a longer run"):
        result = nrlib.measure_spectrum(W, 0.3, 60, atol=1e-4, max_duration=50, rng=0)
    assert not result.converged and result.exponents.stderr.max() > 1e-4


@pytest.mark.parametrize("k, entropy_known", [(2, False), (10, True)])
def test_too_few_vectors_give_no_dimension(k, entropy_known):
    W = nrlib.random_couplings(200, 5, rng=0)
    with pytest.warns(nrlib.ConvergenceWarning, match="too few for the dimension"):
        result = nrlib.measure_spectrum(W, 0, k, atol=0.02, rng=0)
    assert np.isnan(result.dimension.mean) and len(result.exponents.mean) == k
    assert np.isfinite(result.ks_entropy.mean) == entropy_known


def test_error_bars_cover_the_scatter_between_runs():
    """This network is intermittent, and a run this short misses its slowest changes."""
    W, rows = nrlib.random_couplings(60, 4, rng=0), []
    for seed in range(24):
        options = {"duration": 400, "dt": 0.1, "warn": False, "rng": seed}
        result = nrlib.measure_spectrum(W, 0.1, 16, form="current", **options)
        first = result.exponents.mean[0], result.exponents.stderr[0]
        rest = ((v.mean, v.stderr) for v in (result.ks_entropy, result.dimension))
        rows.append([first, *rest])
    mean, stderr = np.transpose(rows)
    ratio = mean.std(axis=1, ddof=1) / stderr.mean(axis=1)
    assert mean.min() > 0 and np.all((ratio > 0.5) & (ratio < 1.5))


def test_the_formulas_on_a_made_up_spectrum():
    exponents, entropy, dimension = summarise([0.1, 0.5, -0.2, -0.8, -2], 0.0, 9)
    assert_allclose(exponents.mean, [0.5, 0.1, -0.2, -0.8, -2])
    assert_allclose([entropy.mean, dimension.mean], [0.6, 3.5])


def test_a_seed_gives_one_result_on_any_number_of_threads():
    W, options = nrlib.random_couplings(700, 3, rng=0), {"duration": 8, "dt": 0.25}
    both = nrlib.measure_spectrum(W, 0.1, 70, **options, rng=0, warn=False)
    with one_thread():
        alone = nrlib.measure_spectrum(W, 0.1, 70, **options, rng=0, warn=False)
    assert_array_equal(both.exponents.mean, alone.exponents.mean)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"k": 3}, "k must be at most N = 2"),
        ({"k": 0}, "k must be at least 1"),
        ({"transfer": "linear", "gain": 3}, "unstable"),
        ({"transfer": "relu", "gain": 3}, "runs away"),
        (
            {"transfer": "linear", "gain": -1, "dt": 1, "W": [[9]]},
            "too long",
        ),
        ({"W": sparse.eye_array(10**5), "k": 10**4}, "k = 10000 vectors"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        nrlib.measure_spectrum(**{"W": [[0, 1], [1, 0]], "sigma": 0.1} | options)
