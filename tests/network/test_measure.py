"""`measure` against exact results, with its default step and warm-up."""

import numpy as np
import pytest
from exact_networks import (
    agrees,
    cycle_speed,
    linear_shares,
    linearised,
    scheme_entropy_production,
)
from scipy import linalg

import nrlib

LINEAR = {
    "random": nrlib.random_couplings(12, 0.7, rng=0),
    "stiff inhibition": np.array([[-40.0, -25, 0], [-10, -30, 5], [8, 0, -1]]),
    "stiff outlier": nrlib.random_couplings(40, 0.6, rng=0) - 60 / 40,
    "fast rotation": np.array([[0.0, -30], [30, 0]]),
    "slow mode": np.array([[0.99, 0.0, 0], [0.1, 0, -1], [0, 1, 0]]),
    "slow rotation": np.array([[0.97, -1.0], [1, 0.97]]),
    "chain": np.diag([3.0, 3, 3], -1),
}


@pytest.mark.parametrize("name", LINEAR)
def test_linear_networks(name, uncontrolled):
    W = LINEAR[name]
    result = nrlib.measure(W, 0.01, transfer="linear", rng=0)
    shares = linear_shares(W, 0.01)
    s = result.entropy_production
    assert result.converged
    assert s.stderr <= 1e-4 + 0.01 * abs(s.mean)
    assert agrees(s, shares.mean(), shares.mean() / 400, bar=1e-4 + shares.mean() / 90)
    assert agrees(result.by_neuron, shares, shares.max() / 200, bar=shares.max() / 8)
    assert result.by_neuron.mean.mean() == pytest.approx(s.mean)


@pytest.mark.parametrize("rtol", [0.01, 0.001])
@pytest.mark.parametrize("name", LINEAR)
def test_the_steps_bias_is_under_a_quarter_of_the_tolerance(name, rtol, uncontrolled):
    """On a linear network the scheme's own limit is known, so no noise hides it."""
    W = LINEAR[name]
    exact = linear_shares(W, 1.0).mean()
    for seed in range(3):
        options = {"max_duration": 3000, "warn": False, "rng": seed}
        dt = nrlib.measure(W, 0.01, rtol=rtol, transfer="linear", **options).dt
        assert abs(scheme_entropy_production(W, dt) - exact) < (1e-4 + rtol * exact) / 4


@pytest.mark.parametrize(
    "W",
    [[[0, -w], [w, 0]] for w in (10, 30, 100)]
    + [[[-300, 0], [3, 0]], [[-20, -60], [60, -20]]],
)
def test_saturation_does_not_hide_an_unstable_step(W):
    """A long step gives these a steady swing, with s near 2 / sigma^2."""
    result = nrlib.measure(W, 1e-5, rtol=0.05, rng=0)
    exact = linear_shares(W, 1.0).mean()
    assert result.converged
    assert agrees(result.entropy_production, exact, exact / 80, bar=exact / 15)


@pytest.mark.parametrize("seed", range(12))
def test_random_stable_matrices_with_uneven_noise(seed):
    """Fast and slow modes together. The first trial step is unstable for some."""
    rng = np.random.default_rng(seed)
    W = nrlib.random_couplings(40, rng.uniform(2, 8), rng=rng)
    W -= np.eye(40) * (np.linalg.eigvals(W).real.max() - rng.uniform(0.3, 0.9))
    sigma = rng.uniform(0.1, 1, 40)
    result = nrlib.measure(W, sigma, transfer="linear", rng=rng)
    exact = linear_shares(W, sigma).mean()
    assert result.converged
    assert agrees(result.entropy_production, exact, exact / 400, bar=1e-4 + exact / 90)


def test_the_warm_up_outlasts_an_escape_from_rest():
    """Rest is weakly unstable, so the cycle appears only after a long quiet."""
    W = np.kron(np.eye(200), [[1.1, -1.0], [1.0, 1.1]])
    result = nrlib.measure(W, 1e-9, x0=0, duration=200, dt=0.05, rng=0, warn=False)
    exact = 2 * cycle_speed(W[:2, :2]) / 1e-18
    assert result.entropy_production.mean == pytest.approx(exact, rel=0.005)


def test_the_warm_up_leaves_no_bias():
    """A slow mode starts 1e5 deviations away. Unremoved, it would dwarf s."""
    W = np.kron(np.eye(8), LINEAR["slow mode"])
    exact = linear_shares(W, 1.0).mean()
    runs = [nrlib.measure(W, 1e-6, transfer="linear", rng=k) for k in range(60)]
    values = np.array([run.entropy_production.mean for run in runs])
    band = exact / 400 + 3 * values.std() / np.sqrt(60)
    assert abs(values.mean() - exact) < band < exact / 100
    assert min(run.warmup for run in runs) > np.log(1e5) / 0.01


@pytest.mark.parametrize(
    "N, sigma, rtol", [(5, 1e-3, 0.01), (60, 1e-6, 0.01), (60, 1e-6, 0.001)]
)
def test_a_nonzero_fixed_point(N, sigma, rtol):
    W = nrlib.random_couplings(N, 0.8, rng=1) + 1.4 / N
    effective = linearised(W, np.ones(N))
    exact = linear_shares(effective, sigma).mean()
    result = nrlib.measure(W, sigma, rtol=rtol, x0=1.0, rng=0)
    allowed = (1e-4 + rtol * exact) / 4
    assert result.second_moment.mean > 0.1
    assert agrees(result.entropy_production, exact, allowed, bar=4.4 * allowed)
    assert abs(scheme_entropy_production(effective, result.dt) - exact) < allowed


@pytest.mark.parametrize("rtol", [0.01, 0.001])
@pytest.mark.parametrize("gain", [3, 30])
def test_a_limit_cycle(gain, rtol):
    W = -gain * np.roll(np.eye(3), 1, axis=0)
    exact = 2 * cycle_speed(W) / 1e-4**2
    s = nrlib.measure(W, 1e-4, rtol=rtol, rng=0).entropy_production
    assert abs(s.mean - exact) < rtol * exact / 4 + 3 * s.stderr < 4 * rtol * exact
    long = nrlib.measure(W, 1e-4, rtol=rtol, duration=5e4, rng=0).entropy_production
    assert abs(long.mean - exact) < rtol * exact / 4


def test_symmetric_linear_couplings_produce_nothing():
    W = nrlib.random_couplings(30, 0.3, reciprocity=1, rng=0) + 0.2 * np.eye(30)
    result = nrlib.measure(W, 0.1, atol=1e-3, transfer="linear", rng=0)
    assert result.converged
    assert agrees(result.entropy_production, 0, 2.5e-4, bar=1.1e-3)
    assert abs(scheme_entropy_production(W, result.dt)) < 2.5e-4


def test_a_lone_self_coupled_neuron_produces_nothing():
    """One dimension has no room for a current, so W_ii phi' must cancel the rest."""
    result = nrlib.measure([[1.5]], 0.8, atol=2e-3, rng=0)
    assert agrees(result.entropy_production, 0, 5e-4, bar=2.1e-3)


def test_no_couplings():
    result = nrlib.measure(np.zeros((50, 50)), 0.4, duration=2000, rng=0)
    assert result.entropy_production.mean == 0
    assert agrees(result.second_moment, 0.08, bar=5e-4)


def test_noise_for_each_neuron():
    W, sigma = np.array([[0.2, 0.5], [0.5, -0.3]]), np.array([0.1, 0.5])
    result = nrlib.measure(W, sigma, transfer="linear", rng=0)
    shares = linear_shares(W, sigma)
    assert shares.mean() > 1
    assert agrees(result.by_neuron, shares, shares.mean() / 200, bar=shares.mean() / 30)


def test_short_runs_of_large_networks_are_not_biased_by_centring():
    W = nrlib.random_couplings(300, 0.45, reciprocity=0.9, rng=0)
    options = {"duration": 100, "dt": 0.05, "transfer": "tanh", "warn": False}
    values = [
        nrlib.measure(W, 1e-3, **options, rng=k).entropy_production.mean
        for k in range(100)
    ]
    exact = scheme_entropy_production(W, 0.05)
    # Centring a run on its own mean would cost about 1 / duration.
    assert abs(np.mean(values) - exact) < 4 * np.std(values) / np.sqrt(100) < 0.3 / 100


@pytest.mark.parametrize("N, J, rtol", [(12, 0.7, 0.03), (150, 0.85, 0.03)])
def test_error_bars_cover_the_exact_value(N, J, rtol, uncontrolled):
    W = nrlib.random_couplings(N, J, rng=0)
    shares = linear_shares(W, 0.1)
    covariance = linalg.solve_continuous_lyapunov(W - np.eye(N), -0.01 * np.eye(N))
    exact = {
        "entropy_production": shares.mean(),
        "heat_rate": 0.005 * shares.mean(),
        "second_moment": covariance.diagonal().mean(),
        "by_neuron": shares,
    }
    runs = [
        nrlib.measure(W, 0.1, rtol=rtol, transfer="linear", rng=k) for k in range(150)
    ]
    for name, value in exact.items():
        found = [getattr(run, name) for run in runs]
        z = np.array([(one.mean - value) / one.stderr for one in found])
        covered = np.mean(np.abs(z) <= 2)
        print(f"{name} covers {covered:.3f}, z {z.mean():.2f} ± {z.std():.2f}")
        assert covered >= 0.9
        assert 0.6 <= np.sqrt(np.mean(z**2)) <= 1.25


@pytest.mark.parametrize("transfer", ["tanh", "erf"])
@pytest.mark.parametrize("J, sigma", [(0.9, 0.1), (2.0, 0.5)])
def test_large_networks_follow_the_mean_field(J, sigma, transfer):
    table = nrlib.sweep(N=600, J=J, sigma=sigma, transfer=transfer, draws=8, seed=0)
    theory = nrlib.solve_stationary(J, sigma, transfer=transfer)
    for name in "entropy_production", "second_moment":
        exact = getattr(theory, name)
        # Student's t with 7 degrees of freedom, and corrections of order 1/N.
        band = 6 * table[name].sem() + 3 * exact / 600
        assert abs(table[name].mean() - exact) < band < exact / 10


def test_x0_selects_the_attractor():
    """A switch that is either on or off sets the gain of a rotating pair."""
    W = np.array([[3.0, 0, 0, 0], [0, 3, 0, 0], [1, 1, 0, -2], [0, 0, 2, 0]])
    for x0 in [1.0, 1, 0, 0], [1.0, -1, 0, 0]:
        result = nrlib.measure(W, 1e-3, x0=x0, rng=0)
        states = nrlib.simulate(W, 0, 100, x0=x0).states
        exact = linear_shares(W / np.cosh(W @ states[-1])[:, None] ** 2, 1).mean()
        assert agrees(
            result.entropy_production, exact, exact / 400, bar=1e-4 + exact / 90
        )


def test_duration_and_step_are_taken_as_given(uncontrolled):
    W = LINEAR["random"]
    result = nrlib.measure(W, 0.1, duration=500, dt=0.02, rng=0)
    assert (result.dt, result.duration) == (0.02, pytest.approx(500))
    assert result.settled and not result.converged
    assert nrlib.measure(W, 0.1, duration=333, rng=0).duration == pytest.approx(333)


def test_giving_up_is_reported(uncontrolled):
    with pytest.warns(nrlib.ConvergenceWarning, match="longer run"):
        result = nrlib.measure(LINEAR["random"], 0.1, max_duration=200, rng=0)
    assert not result.converged
    assert result.duration <= 210


def test_an_unfinished_transient_is_reported():
    with pytest.warns(nrlib.ConvergenceWarning, match="drifts"):
        result = nrlib.measure(
            [[0.999]], 1e-6, max_duration=500, transfer="linear", rng=0
        )
    assert not result.settled


def test_a_step_that_is_far_too_long_is_reported():
    with pytest.warns(nrlib.ConvergenceWarning, match="dt = 0.1 is too long"):
        assert not nrlib.measure(LINEAR["fast rotation"], 0.01, dt=0.1, rng=0).converged
    with pytest.raises(ValueError, match="dt = 0.1 is too long"):
        nrlib.measure(LINEAR["fast rotation"], 0.01, dt=0.1, transfer="linear", rng=0)


def test_a_result_says_where_it_began_and_ended():
    latch = [[3.0, 0], [1, 0]]
    for call in nrlib.measure, nrlib.measure_lyapunov:
        result = call(latch, 1e-3, x0=[-0.1, 0.2], rng=0)
        assert result.x0.tolist() == [-0.1, 0.2]
        np.testing.assert_allclose(result.final_state, [-0.995, -0.76], atol=0.01)
        drawn = call(latch, 1e-3, rng=1)
        assert repr(call(latch, 1e-3, x0=drawn.x0, rng=1)) == repr(drawn)


@pytest.mark.parametrize("W", [[[-40, 3], [-1, -25]], [[0, -30], [30, 0]]])
def test_saturation_hides_no_unstable_step_in_the_current_form(W):
    """Its predicted state swings from end to end, while the corrected one need not."""
    s = nrlib.measure(W, 1e-5, form="current", rtol=0.05, rng=0).entropy_production
    exact = linear_shares(W, 1.0).mean()
    assert agrees(s, exact, exact / 80, bar=exact / 15)
    exponent = nrlib.measure_lyapunov(W, 1e-5, form="current", atol=0.02, rng=0)
    assert agrees(exponent, np.linalg.eigvals(W).real.max() - 1, 0.005, bar=0.02)


@pytest.mark.parametrize("damping", [0.01, 0.02, 0.03, 0.05, 0.1])
@pytest.mark.parametrize("frequency", [0.5, 1, 2])
def test_a_barely_damped_rotation_whose_errors_partly_cancel(
    damping, frequency, uncontrolled
):
    W = np.array([[1 - damping, -frequency], [frequency, 1 - damping]])
    dt = nrlib.measure(W, 0.1, transfer="linear", duration=2e4, rng=0).dt
    exact = frequency**2 / damping
    assert abs(scheme_entropy_production(W, dt) - exact) < exact / 400
