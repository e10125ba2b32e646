"""`measure_lyapunov` against exact results and independent integrators."""

import numpy as np
import pytest
from exact_networks import agrees
from heun import heun
from scipy import linalg, sparse

import nrlib

ALLOWED = 0.005 / 4


def rotated(W):
    Q = np.linalg.qr(np.random.default_rng(0).standard_normal(np.shape(W)))[0]
    return Q @ W @ Q.T


@pytest.mark.parametrize("sigma", [0, 0.5])
def test_free_neurons_have_exponent_minus_one(sigma):
    result = nrlib.measure_lyapunov(np.zeros((40, 40)), sigma, rng=0)
    assert result.converged
    np.testing.assert_allclose([result.mean, *result.running], -1, rtol=1e-12)


@pytest.mark.parametrize(
    "W",
    [
        nrlib.random_couplings(10, 0.7, rng=0),
        nrlib.random_couplings(90, 0.5, rng=0) + 0.8 / 90,
        np.diag(np.linspace(-1, 0.5, 70)),
        np.array([[-40.0, 3], [1, -30]]),
    ],
)
def test_a_linear_networks_exponent_is_its_leading_eigenvalue(W):
    result = nrlib.measure_lyapunov(W, 0.1, transfer="linear", rng=0)
    exact = np.linalg.eigvals(W).real.max() - 1
    assert agrees(result, exact, ALLOWED, bar=0.005)


def test_the_exponent_is_that_of_two_nearby_runs():
    W, x0 = nrlib.random_couplings(30, 4.0, rng=2), np.linspace(0, 1, 30)
    rng, rates, offset = np.random.default_rng(0), [], np.full(30, 1e-7)
    for seed in rng.integers(2**32, size=400):
        a, b = (
            nrlib.simulate(W, 0.3, 5, dt=0.01, x0=x, rng=seed).states[-1]
            for x in (x0, x0 + offset)
        )
        growth = np.linalg.norm(b - a) / np.linalg.norm(offset)
        x0, offset = a, (b - a) / growth
        rates.append(np.log(growth) / 5)
    parts = np.reshape(rates[20:], (19, -1)).mean(axis=1)
    result = nrlib.measure_lyapunov(W, 0.3, rng=0)
    error = np.hypot(result.stderr, parts.std() / 18**0.5)
    assert abs(result.mean - parts.mean()) < 5 * error < 0.1


@pytest.mark.parametrize("transfer", ["tanh", "erf"])
def test_a_large_networks_exponent_follows_the_mean_field(transfer):
    """Finite networks fall short by about 13 / N here, so extrapolate in 1 / N."""
    grid = {"J": 4.0, "sigma": 0.3, "transfer": transfer, "duration": 100, "seed": 0}
    small, large = (
        nrlib.sweep(
            N=N, draws=draws, lyapunov=True, warn=False, **grid
        ).lyapunov_exponent
        for N, draws in [(200, 24), (800, 8)]
    )
    limit = (4 * large.mean() - small.mean()) / 3
    error = np.hypot(4 * large.sem(), small.sem()) / 3
    exact = nrlib.solve_stationary(4.0, 0.3, transfer=transfer).lyapunov_exponent
    assert abs(limit - exact) < 5 * error < exact / 4


def test_an_unconverged_exponent_is_reported():
    W = nrlib.random_couplings(30, 4.0, rng=2)
    with pytest.warns(nrlib.ConvergenceWarning, match="longer run"):
        result = nrlib.measure_lyapunov(W, 0.3, atol=1e-5, max_duration=500, rng=0)
    assert not result.converged


def test_error_bars_cover_the_exact_exponent_of_one_neuron():
    """It is the mean of F' over the Boltzmann distribution, for F = tanh(2x) - x."""
    x = np.linspace(-8, 8, 4001)
    density = np.exp(np.log(np.cosh(2 * x)) - x**2)  # at sigma = 1
    exact = np.average(2 / np.cosh(2 * x) ** 2 - 1, weights=density)
    options = {"duration": 1000, "dt": 0.02}
    runs = [nrlib.measure_lyapunov([[2]], 1, **options, rng=k) for k in range(100)]
    z = np.array([(run.mean - exact) / run.stderr for run in runs])
    assert np.mean(np.abs(z) <= 2) >= 0.87 and 0.7 < z.std() < 1.3


def test_a_steep_network_with_no_eigenvalue():
    Q = np.linalg.qr(np.random.default_rng(0).standard_normal((20, 20)))[0]
    result = nrlib.measure_lyapunov(30 * Q[:, :10] @ Q[:, 10:].T, 0.7, rng=0)
    # -0.295 +- 0.006 is from a separate float64 integrator, at a step too short for CI.
    assert result.converged and result.stderr <= 0.005
    assert abs(result.mean + 0.295) < 4 * np.hypot(result.stderr, 0.006)


@pytest.mark.parametrize("frequency", [1, 100])
def test_a_faint_limit_cycle_has_exponent_zero(frequency):
    result = nrlib.measure_lyapunov([[1.03, -frequency], [frequency, 1.03]], 0, rng=0)
    assert result.converged
    assert abs(result.mean) < result.stderr < 0.0015


@pytest.mark.parametrize("extra", [0, 60])
def test_a_rotation_that_the_step_would_damp_still_leads(extra):
    """A trial would see only the slow mode at -0.1, which has no bias."""
    blocks = [[0.95, -30], [30, 0.95]], [[0.9]], np.diag(np.linspace(-1, 0, extra))
    W = rotated(linalg.block_diag(*blocks))
    result = nrlib.measure_lyapunov(W, 0.1, transfer="linear", rng=0)
    assert result.converged
    assert abs(result.mean + 0.05) < result.stderr < 0.0015


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    "W", [0.9 * np.eye(500, k=-1), np.tril(np.full((80, 80), 0.3), -1)]
)
def test_a_feed_forward_network_has_exponent_minus_one(W, layout):
    result = nrlib.measure_lyapunov(layout(W), 0.1, rng=0)
    assert result.converged
    assert abs(result.mean + 1) < 1e-12 and result.stderr < 1e-5


def test_a_loop_at_the_end_of_a_long_chain_sets_the_exponent():
    W = 0.9 * np.eye(500, k=-1)
    W[-2, -1] = 0.1
    result = nrlib.measure_lyapunov(W, 0.1, transfer="linear", rng=0)
    assert abs(result.mean + 0.7) < result.stderr < 2e-4


def test_a_hidden_chain_in_a_dense_matrix():
    W = rotated(np.kron(np.eye(50), [[0, 100], [0, 0]]))
    result = nrlib.measure_lyapunov(W, 0.1, transfer="linear", rng=0)
    assert result.converged
    assert agrees(result, -1, ALLOWED, bar=0.001)


def test_saturated_raw_counts_keep_a_long_step():
    W = np.random.default_rng(0).integers(0, 10**6, (50, 50))
    result = nrlib.measure_lyapunov(W, 0.1, rng=0)
    assert result.converged and result.dt > 0.01
    assert abs(result.mean + 1) < 1e-9 and result.stderr < 3e-4


def test_slopes_that_every_step_leaps_over_are_not_taken_for_zero():
    """The outputs are signs, so every sampled slope is 0 and suggests -1."""
    W = nrlib.random_couplings(50, 1e6, rng=0)
    with pytest.warns(nrlib.ConvergenceWarning, match="far shorter step"):
        assert not nrlib.measure_lyapunov(W, 0.1, rng=0).converged
    with pytest.warns(nrlib.ConvergenceWarning, match="dt = 0.01 is too long"):
        result = nrlib.measure_lyapunov(W, 0.1, dt=0.01, duration=100, rng=0)
    assert not result.settled


def test_a_chaotic_transient_of_thousands_is_outlasted():
    W = nrlib.random_couplings(100, 1.6, rng=217)
    result = nrlib.measure_lyapunov(W, 0.02, rng=0)
    exact = heun(W, 0.02, result.final_state, 0.05, 1500)[2]
    assert exact.mean < -0.05 and exact.stderr < 0.002
    assert agrees(result, exact.mean, ALLOWED + 3 * exact.stderr, bar=0.005)


@pytest.mark.parametrize("atol", [0.005, 1e-4])
@pytest.mark.parametrize(
    "W",
    [[[0.5]], [[-40.0, 3], [1, -30]], [[0.9, -20], [20, 0.9]], [[-3, -8], [8, -3]]],
)
def test_the_steps_bias_is_in_the_error_bar_and_under_a_quarter_of_atol(W, atol):
    result = nrlib.measure_lyapunov(W, 0.1, atol=atol, transfer="linear", rng=0)
    exact = np.linalg.eigvals(W).real.max() - 1
    assert abs(result.mean - exact) < min(atol / 4, result.stderr)
    assert result.stderr < atol / 3


@pytest.mark.parametrize("atol", [0.005, 1e-4, 1e-7])
def test_the_rounding_of_w_is_within_the_error_bar(atol):
    W = nrlib.random_couplings(40, 0.3, rng=0) + 0.02
    options = {"transfer": "linear", "atol": atol, "duration": 200, "rng": 0}
    found = nrlib.measure_lyapunov(W, 0.1, **options)
    exact = np.linalg.eigvals(W).real.max() - 1
    assert found.converged and abs(found.mean - exact) < 1.5 * found.stderr


def test_the_critical_point_which_is_approached_as_a_power_of_time():
    assert agrees(nrlib.measure_lyapunov([[1.0]], 0, rng=0), 0, ALLOWED, bar=1e-4)


def test_a_step_of_ones_own_that_adds_a_false_mode_is_reported():
    with pytest.warns(nrlib.ConvergenceWarning, match="dt = 0.015 is too long"):
        nrlib.measure_lyapunov([[-30]], 0.1, transfer="linear", dt=0.015, duration=200)
