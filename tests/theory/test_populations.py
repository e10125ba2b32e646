"""`solve_populations` against tables, closed forms and `solve_stationary`."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import nrlib
from nrlib import solve_populations

ROWS = json.loads((Path(__file__).parent / "reference/populations.json").read_text())
seeded = settings(derandomize=True, deadline=None, max_examples=12)
HARD_TANH = nrlib.Transfer(lambda h: np.clip(h, -1, 1), lambda h: 1.0 * (abs(h) < 1))


@pytest.mark.parametrize("row", ROWS)
def test_reference_rows(row):
    state = solve_populations(**row["arguments"])
    for name in "mean", "second_moment", "frozen_moment", "entropy_production":
        assert_allclose(getattr(state, name), row[name], rtol=1e-5, atol=1e-9)
    assert abs(state.lyapunov_exponent - row["lyapunov_exponent"]) < 2e-4
    assert state.stable and state.converged


@settings(seeded, max_examples=20)
@given(st.floats(-1, 1.3), st.floats(-4, 0.3), st.sampled_from(["tanh", "erf"]))
def test_one_population_is_the_papers_model(log_J, log_sigma, transfer):
    J, sigma, lags = 10**log_J, 10**log_sigma, np.array([0, -0.01, 0.7, 3, 40, 1e9])
    state = solve_populations(J, sigma, transfer=transfer, mu=-100)
    exact = nrlib.solve_stationary(J, sigma, transfer=transfer)
    assert_allclose(state.second_moment, exact.second_moment, rtol=1e-5)
    assert_allclose(state.heat_rate, exact.heat_rate, rtol=1e-5)
    assert abs(state.lyapunov_exponent - exact.lyapunov_exponent) < 1e-4
    curve = state.autocorrelation(lags)
    assert_allclose(curve, [exact.autocorrelation(lags)], atol=2e-5 * curve[0, 0])


@pytest.mark.parametrize("sigma", [0.001, 0.03, 0.8])
def test_at_the_onset(sigma):
    state = solve_populations(nrlib.critical_coupling(sigma), sigma)
    assert abs(state.entropy_production[0] - 1) < 1e-5
    assert abs(state.lyapunov_exponent) < 1e-6


@seeded
@given(st.integers(0, 10**6), st.sampled_from(["rate", "current"]))
def test_linear_populations_against_their_power_spectra(seed, form):
    rng = np.random.default_rng(seed)
    J, mu = 0.55 * rng.random((3, 3)), rng.uniform(-0.3, 0.3, (3, 3))
    sigma, tau, bias, spread = rng.uniform(0.1, 2, (4, 3))
    options = {"mu": mu, "bias": bias, "bias_spread": spread, "tau": tau, "form": form}
    state = solve_populations(J, sigma, **options, transfer="linear")

    def power(w):
        return np.linalg.solve(np.diag(1 + (tau * w) ** 2) - J**2, (tau * sigma) ** 2)

    def drive(w):
        return J**2 @ power(w) * w**2 / (1 + (tau * w) ** 2)

    mean = np.linalg.solve(np.eye(3) - mu, bias)
    frozen = np.linalg.solve(np.eye(3) - J**2, mean**2 + spread**2)
    moving, s = (integrate.quad_vec(g, 0, np.inf)[0] / np.pi for g in (power, drive))
    assert_allclose(state.mean, mean, rtol=1e-5)
    assert_allclose(state.frozen_moment, frozen, rtol=1e-5)
    assert_allclose(state.second_moment, frozen + moving, rtol=1e-5)
    assert_allclose(state.entropy_production, 2 * s / sigma**2, rtol=1e-5)
    assert_allclose(state.heat_rate, s, rtol=1e-5)
    leading = np.linalg.eigvals(
        J**2 / (1 + tau * state.lyapunov_exponent)[:, None] ** 2
    )
    assert abs(leading.real.max() - 1) < 1e-3


@pytest.mark.parametrize("J, sigma", [(1.0, 0.3), (1.45, 0.01)])
def test_relu_against_its_closed_form(J, sigma):
    """With no mean input in the current form, <f f> is the arc-cosine kernel.

    The shift keeps the activity bounded at the larger J, where it is chaotic.
    """
    shift = 0.4
    f = nrlib.Transfer(lambda h: np.maximum(h, 0) - shift, lambda h: 1.0 * (h > 0))
    state = solve_populations(J, sigma, transfer=f, form="current")

    def force(c, D):
        angle = np.arccos(min(c / D, 1))
        kernel = D * (np.sin(angle) + (np.pi - angle) * np.cos(angle)) / (2 * np.pi)
        return J**2 * (kernel - 2 * shift * np.sqrt(D / (2 * np.pi)) + shift**2) - c

    def equations(point):  # the orbit ends at rest, with the energy that it began with
        D, q = point
        work = integrate.quad(force, q, D, (D,), epsabs=1e-14, epsrel=1e-12)[0]
        return force(q, D), (work + sigma**4 / 8) / (D - q) ** 2

    start = 1.01 * state.second_moment[0], 0.99 * state.frozen_moment[0]
    D, q = optimize.root(equations, start, tol=1e-12).x
    assert_allclose([*state.second_moment, *state.frozen_moment], [D, q], rtol=1e-5)
    assert_allclose(state.entropy_production, 1 + 2 * force(D, D) / sigma**2, rtol=1e-5)


@pytest.mark.parametrize("transfer", ["relu", HARD_TANH])
def test_kinks_at_the_weakest_noise(transfer):
    """Around a fixed point the network is linear, with the gain J^2 <f'^2>."""
    J, mu, bias = 1.1, -1.0, 0.8
    state = solve_populations(J, 1e-6, mu=mu, bias=bias, transfer=transfer)
    h = stats.norm(mu * state.mean[0] + bias, J * state.second_moment[0] ** 0.5)
    low, high = (0, np.inf) if transfer == "relu" else (-1, 1)
    for power, value in (1, state.mean), (2, state.second_moment):
        average = h.expect(lambda h, n=power: np.clip(h, low, high) ** n, epsabs=1e-11)
        assert_allclose(value, average, rtol=1e-6)
    gain = J**2 * (h.cdf(high) - h.cdf(low))
    assert_allclose(state.entropy_production, 1 - np.sqrt(1 - gain), rtol=1e-5)
    assert abs(state.lyapunov_exponent - (gain**0.5 - 1)) < 1e-4


def onset(make, low, high):
    scale = optimize.brentq(lambda g: make(g).lyapunov_exponent, low, high, xtol=1e-6)
    return scale, make(scale)


@pytest.mark.parametrize(
    "options, high",
    [
        ({"mu": 2.5}, 2.2),
        ({"bias": 0.5, "bias_spread": 0.5, "tau": 3, "form": "current"}, 4),
        ({"mu": -100, "bias": 30, "transfer": "relu"}, 2),
        ({"bias": 1, "transfer": HARD_TANH}, 3),
    ],
)
def test_one_population_turns_chaotic_where_tau_s_is_one(options, high):
    _, state = onset(lambda J: solve_populations(J, 0.3, **options), 1, high)
    assert abs(state.tau * state.entropy_production - 1) < 2e-5


def test_several_populations_straddle_one():
    J = np.array([[1, 0.2], [0.6, 0.32]])
    g, state = onset(lambda g: solve_populations(g * J, 0.3), 1.3, 1.5)
    assert_allclose([g, *state.entropy_production], [1.3907, 1.019, 0.575], atol=6e-4)


@settings(seeded, max_examples=3)
@given(st.integers(0, 10**6))
def test_with_unequal_degrees_the_mean_weighted_by_out_strength_is_one(seed):
    k_in, l_out = 3 * np.random.default_rng(seed).dirichlet([2, 2, 2], size=2)
    J = np.sqrt(np.outer(k_in, l_out) / (k_in @ l_out))
    _, state = onset(lambda g: solve_populations(g * J, 0.2), 1, 2)
    assert abs(np.average(state.entropy_production, weights=l_out) - 1) < 2e-5
    assert np.ptp(state.entropy_production) > 0.01


def test_an_inaccurate_state_says_so():
    with pytest.warns(nrlib.ConvergenceWarning, match="accuracy"):
        assert not solve_populations(1000, 0.01).converged


@pytest.mark.parametrize(
    "options",
    [
        {"J": 1.1, "transfer": "linear"},
        {"J": 0.5, "mu": 1.01, "transfer": "linear"},
        {"J": 2, "transfer": "relu"},
        {"J": 1, "bias": 1, "transfer": nrlib.Transfer(np.exp, np.exp)},
    ],
)
def test_activity_that_runs_away_is_refused(options):
    with pytest.raises(ValueError, match="runs away"):
        solve_populations(sigma=0.3, **options)


def test_a_start_on_the_border_falls_to_one_side():
    with pytest.warns(RuntimeWarning, match="not the only one"):
        state = solve_populations(1.5, 0.3, mu=2.5, initial_mean=0)
    assert state.stable and state.on_border
    assert_allclose(state.mean, ROWS[0]["mean"], rtol=1e-5)


@pytest.mark.parametrize("strength", [1.02, 3])
def test_two_equal_rivals_end_with_a_winner(strength):
    """By symmetry, each is one population that excites itself with that strength."""
    mu = [[0, -strength], [-strength, 0]]
    alone = solve_populations(0.2 * 2**0.5, 0.1, mu=strength).mean[0]
    with pytest.warns(RuntimeWarning, match="not the only one"):
        tied = solve_populations(0.2, 0.1, mu=mu)
    assert tied.stable and tied.converged and tied.on_border
    assert_allclose(tied.mean, [alone, -alone], rtol=1e-5)
    ahead = solve_populations(0.2, 0.1, mu=mu, initial_mean=[0.5, 0.5001])
    assert_allclose(ahead.mean, [-alone, alone], rtol=1e-5)


@pytest.mark.parametrize("P", [3, 5])
def test_of_several_equal_rivals_one_takes_all(P):
    mu = -3 * (1 - np.eye(P))
    state = solve_populations(0.1, 0.01, mu=mu, bias=1, transfer="relu", warn=False)
    assert state.stable and state.converged and state.on_border
    assert_allclose(np.sort(state.mean), np.eye(P)[-1], atol=1e-6)


def test_weak_rivals_stay_equal():
    state = solve_populations(0.2, 0.1, mu=[[0, -0.9], [-0.9, 0]])
    assert not state.on_border and np.abs(state.mean).max() < 1e-6


@pytest.mark.parametrize("J", [1.4, 1.405, 1.41, 1.414, 1.415, 1.42])
def test_a_balanced_network_is_solved_through_its_onset(J):
    """With so little noise it is close to the fixed point, whose input is Gaussian."""
    K = 5000**0.5

    def equations(point):
        mean, spread = point
        z = mean / spread
        rate = mean * stats.norm.cdf(z) + spread * stats.norm.pdf(z)
        square = mean * rate + spread**2 * stats.norm.cdf(z)
        return mean - K * (1 - rate), spread**2 - J**2 * square

    mean, spread = optimize.root(equations, [0, 2.5], tol=1e-13).x
    state = solve_populations(J, 1e-3, mu=-K, bias=K, transfer="relu", form="current")
    assert state.stable and state.converged
    assert_allclose(
        [*state.mean, *state.second_moment], [mean, mean**2 + spread**2], 1e-3, 1e-4
    )
    exponent = J * stats.norm.cdf(mean / spread) ** 0.5 - 1
    assert abs(state.lyapunov_exponent - exponent) < 1.5e-3


def test_the_result_is_frozen_and_can_be_pickled():
    state = solve_populations(np.eye(2), 0.3)
    copy = pickle.loads(pickle.dumps(state))
    assert copy.autocorrelation(np.zeros((3, 4))).shape == (2, 3, 4)
    assert_allclose(copy.autocorrelation(0), state.second_moment)
    assert not state.mean.flags.writeable and "stable=True" in repr(state)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"J": [1, 2]}, "J must be one number, or a square matrix"),
        ({"J": np.ones((13, 13))}, "up to 12"),
        ({"J": -1}, "J must be from 0"),
        ({"sigma": 0}, "sigma must be from 1e-06"),
        ({"sigma": [0.1, 0.2]}, "sigma must be one number or .* 1 population"),
        ({"J": np.eye(2), "mu": np.eye(3)}, "mu must be one number or"),
        ({"bias": np.nan}, "bias must not be NaN"),
        ({"J": np.eye(2), "tau": [1, 1e5]}, "within a factor"),
        ({"form": "voltage"}, "form must be"),
        ({"transfer": nrlib.Transfer(np.tanh, np.cos)}, "does not match"),
        ({"J": pd.DataFrame(np.eye(2), ["E", "I"], ["I", "E"])}, "order of its rows"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        solve_populations(**{"J": 1, "sigma": 0.3} | options)


@pytest.mark.parametrize("fast, message", [(0.15, "oscillate or"), (0.002, "to check")])
def test_a_fast_bystander_does_not_hide_an_oscillation(fast, message):
    """The first two populations are those that oscillate in the tests of networks."""
    J, mu = np.pad(np.full((2, 2), 1.4), (0, 1)), np.pad([[5, -6], [5, -2]], (0, 1))
    with pytest.warns(nrlib.ConvergenceWarning, match=message):
        state = solve_populations(J, 0.3, mu=mu, bias=[0.8, 0.2, 0], tau=[1, 1.4, fast])
    assert not (state.stable and state.converged)
