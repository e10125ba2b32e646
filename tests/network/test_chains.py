"""Networks whose chains drift, disagree or mix slowly, and what a run then says."""

import numpy as np
import pandas as pd
import pytest
from exact_networks import agrees, linear_shares, scheme_entropy_production
from heun import heun
from scipy import linalg, sparse

import nrlib
from nrlib import ConvergenceWarning

# A latch silences an oscillator, or frees it: s is 0 or 129.
LATCH = [[0, -4, 0, 0], [-4, 0, 0, 0], [-3, 0, 2, -2], [-3, 0, 2, 2]]
LATCH_BIAS = [0, 0, -3, -3]
# A bistable neuron sets the gain of a rotating pair: s is 8.6 or 29.9, equally often.
HOPPING = {"W": [[2, 0, 0], [3, 0, -6], [3, 6, 0]], "bias": [0, 2.87, 2.87], "x0": 1}


def within(estimate, exact, errors=3):
    return np.all(np.abs(estimate.mean - exact) <= errors * estimate.stderr)


def slow_rotation():
    W = np.zeros((160, 160))
    W[:2, :2] = [[0.995, -0.6], [0.6, 0.995]]
    Q = np.linalg.qr(np.random.default_rng(0).standard_normal((160, 160)))[0]
    return Q @ W @ Q.T


@pytest.mark.parametrize("duration", [None, 300])
def test_a_slow_mode_is_in_the_error_bar_of_every_field(duration):
    W, z = slow_rotation(), []
    exact = nrlib.solve_linear(W, 0.3)
    for seed in range(10):
        options = {"duration": duration, "rng": seed, "warn": duration is None}
        result = nrlib.measure(W, 0.3, transfer="linear", **options)
        assert within(result.entropy_production, exact.entropy_production)
        assert within(result.second_moment, exact.second_moment)
        z.append((result.by_neuron.mean - exact.by_neuron) / result.by_neuron.stderr)
    assert np.mean(np.abs(z) < 2) > 0.85


@pytest.mark.parametrize("duration", [None, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_a_chaotic_transient_of_thousands_is_outlasted(seed, duration):
    """It has s near 280, and ends at a fixed point for good.

    There s is 1.4375 ± 0.0007: that of the linearised network, plus the gap between
    the two on the same noise, by Heun's method over 64,000 time constants.
    """
    W = nrlib.random_couplings(100, 1.6, rng=217)
    result = nrlib.measure(W, 0.02, duration=duration, rng=seed)
    s = heun(W, 0.02, result.final_state, 0.05, 1500)[0]
    assert s.stderr < 0.06 and abs(s.mean - 1.4375) < 5 * s.stderr
    assert result.settled and within(result.entropy_production, 1.4375)
    assert result.entropy_production.stderr < (0.07 if duration else 0.015)


def test_a_spectrum_outlasts_that_transient_too():
    W = nrlib.random_couplings(100, 1.6, rng=217)
    result = nrlib.measure_spectrum(W, 0.02, rng=0)
    exact = heun(W, 0.02, result.final_state, 0.05, 1500)[2]
    assert result.converged and result.dimension.mean == 0 and exact.mean < -0.05
    error = np.hypot(result.exponents.stderr[0], exact.stderr)
    assert abs(result.exponents.mean[0] - exact.mean) < 4 * error < 0.025


def test_rare_hops_are_averaged_over():
    """They come every 6,000 time constants or so."""
    result = nrlib.measure(sigma=[0.22, 0.1, 0.1], **HOPPING, rtol=0.05, rng=0)
    assert result.converged and within(result.entropy_production, 19.2)


@pytest.mark.parametrize("duration", [None, 500])
def test_chains_on_two_attractors_say_so_and_each_can_be_followed(duration):
    """They start on the border between the two."""
    model = {"W": LATCH, "sigma": 0.05, "bias": LATCH_BIAS}
    told = r"chains disagree.*entropy production is \S+ in \d of them and 129 in \d"
    with pytest.warns(ConvergenceWarning, match=told):
        both = nrlib.measure(**model, x0=0, duration=duration, max_duration=1e5, rng=0)
    assert not both.settled and both.rhat > 10 and both.entropy_production.stderr > 10
    for chain in both.by_chain.argmin(), both.by_chain.argmax():
        one = nrlib.measure(**model, x0=both.final_states[chain], rng=0)
        assert one.converged and one.rhat < 1.1
        assert one.entropy_production.mean == pytest.approx(both.by_chain[chain], abs=3)


def test_chains_that_will_never_agree_stop_long_before_the_limit():
    with pytest.warns(ConvergenceWarning, match="chains disagree"):
        result = nrlib.measure(LATCH, 0.05, bias=LATCH_BIAS, x0=0, rng=0)
    assert result.duration / result.dt < 3e8  # the limit is ten times that


def test_a_rows_exponent_is_from_the_attractor_of_its_entropy_production():
    table = nrlib.sweep(
        W=LATCH, sigma=0.05, bias=[LATCH_BIAS], draws=6, lyapunov=True, seed=0
    )
    table = table[table.converged]
    oscillates = table.entropy_production > 100
    assert set(oscillates) == {True, False}
    expected = np.where(oscillates, -0.015, -0.994)
    np.testing.assert_allclose(table.lyapunov_exponent, expected, atol=0.01)


def test_the_exponent_comes_from_the_same_paths_on_request():
    W = nrlib.random_couplings(30, 4.0, rng=2)
    s, moment, exponent = heun(W, 0.3, 0.5, 0.01, 10_000)
    result = nrlib.measure(W, 0.3, lyapunov=True, rng=0)
    ours = result.entropy_production, result.second_moment, result.lyapunov_exponent
    for one, other in zip(ours, (s, moment, exponent), strict=True):
        error = np.hypot(one.stderr, other.stderr)
        assert abs(one.mean - other.mean) < 4 * error < 0.1 * max(other.mean, 0.3)
    assert result.converged and result.lyapunov_exponent.stderr <= 0.005
    assert result.by_chain.mean() == pytest.approx(result.entropy_production.mean)
    assert nrlib.measure(W, 0.3, duration=500, rng=0).lyapunov_exponent is None


@pytest.mark.parametrize("threshold, exact", [(4.5, 0.1224), (6, 2.26e-5)])
def test_a_neuron_that_hardly_ever_fires_is_not_taken_for_silent(threshold, exact):
    """The exact values are by quadrature, as in `test_control`."""
    bias, sigma = [-50, -threshold * 0.3 / 2**0.5], [0.3, 3e-4]
    options = {"bias": bias, "transfer": "relu", "atol": 1e-7, "rng": 0}
    with pytest.warns(ConvergenceWarning, match="loosen the tolerance"):
        result = nrlib.measure([[0, 0], [1, 0]], sigma, **options)
    assert not result.converged
    assert within(result.entropy_production, exact)
    assert within(result.by_neuron, [0, 2 * exact])
    assert result.entropy_production.stderr < 3 * exact


def test_a_tolerance_that_is_out_of_reach_stops_the_run_early():
    """One neuron is in equilibrium. Its rare hops make that slow to show."""
    with pytest.warns(ConvergenceWarning, match=r"needs about \de\+\d+; loosen"):
        result = nrlib.measure([[2.0]], 0.3, rng=0)
    assert within(result.entropy_production, 0) and result.duration < 1e7


@pytest.mark.parametrize("N", [3, 1000])
def test_noiseless_chains_leave_an_unstable_start(N):
    if N == 3:
        ring = [[0, -1.5, -0.75], [-0.75, 0, -1.5], [-1.5, -0.75, 0]]
        found = nrlib.measure_spectrum(ring, 0, transfer="relu", bias=1, x0=1.0, rng=0)
        assert found.converged and found.dimension.mean == 1
        assert abs(found.exponents.mean[0]) <= found.exponents.stderr[0]
    else:
        W, model = nrlib.random_couplings(N, 2, rng=0), {"form": "current", "rng": 0}
        rest, anywhere = (
            nrlib.measure_lyapunov(W, 0, x0=x, **model) for x in (0, None)
        )
        assert rest.converged and rest.mean < 0.2  # it is 1 at rest
        assert abs(rest.mean - anywhere.mean) < 4 * np.hypot(
            rest.stderr, anywhere.stderr
        )


def test_many_barely_damped_rotations_get_a_step_that_suits_them():
    pair = np.array([[0.98, -0.58], [0.58, 0.98]])
    W = sparse.kron(sparse.eye_array(150), pair, format="csr")
    runs = [nrlib.measure(W, 0.3, transfer="linear", rng=k) for k in range(12)]
    biases = [scheme_entropy_production(pair, run.dt) / 16.82 - 1 for run in runs]
    assert abs(np.mean(biases)) < 0.0025
    assert all(within(run.entropy_production, 16.82, 3.5) for run in runs)


@pytest.mark.parametrize("frequency, damping", [(2, 0.02), (1, 0.01), (3, 0.05)])
@pytest.mark.parametrize("neighbour", ["chaos", "cycle"])
def test_a_rotation_is_resolved_beside_a_network_that_parts_its_twin(
    neighbour, frequency, damping, uncontrolled
):
    """With so little noise the rotation is linear, and its s is known."""
    other = {"chaos": nrlib.random_couplings(40, 4, rng=1), "cycle": [[2, -1], [1, 2]]}
    pair = np.array([[1 - damping, -frequency], [frequency, 1 - damping]])
    W, exact = linalg.block_diag(pair, other[neighbour]), frequency**2 / damping
    sigma = np.r_[1e-4, 1e-4, np.full(len(W) - 2, 0.1)]
    for seed in range(4):
        result = nrlib.measure(W, sigma, duration=4000, rng=seed, warn=False)
        assert scheme_entropy_production(pair, result.dt) == pytest.approx(exact, 0.02)
        shares = result.by_neuron
        assert abs(shares.mean[0] - exact) < 4 * shares.stderr[0]


@pytest.mark.parametrize("dt", [0.08, 0.12])
def test_the_bias_of_ones_own_step_is_in_the_error_bar(dt, uncontrolled):
    W = np.array([[-0.5, -2], [2, -0.5]])
    exact = linear_shares(W, 1).mean()
    bias = abs(scheme_entropy_production(W, dt) - exact)
    result = nrlib.measure(W, 0.1, transfer="linear", dt=dt, duration=3e6, rng=0)
    s = result.entropy_production
    assert result.dt == dt and 0.9 * bias < s.stderr < 1.5 * bias
    assert agrees(s, exact, bar=0.1)


def test_a_step_whose_bias_is_beyond_the_tolerance_is_named():
    with pytest.warns(ConvergenceWarning, match="is the step's bias; shorten dt"):
        result = nrlib.measure([[-0.5, -2], [2, -0.5]], 0.01, dt=0.12, rng=0)
    assert result.settled and not result.converged


@pytest.mark.parametrize("duration, chains", [(100, 1), (600, 2), (5000, 8)])
def test_a_duration_is_shared_by_as_many_chains_as_it_can_keep_busy(duration, chains):
    W = pd.DataFrame([[0, -1], [1, 0]], ["a", "b"], ["a", "b"])
    result = nrlib.measure(W, 0.1, duration=duration, rng=0)
    assert result.duration == pytest.approx(duration)
    assert len(result.by_chain) == len(result.final_states) == chains
    pd.testing.assert_series_equal(result.final_states[0], result.final_state)


def test_error_bars_cover_in_chaos():
    """The reference is far longer, at a quarter of the step."""
    W = nrlib.random_couplings(256, 2.5, rng=0)
    exact = nrlib.measure(W, 0.5, lyapunov=True, duration=40_000, dt=0.015, rng=0)
    runs = [nrlib.measure(W, 0.5, lyapunov=True, rng=k) for k in range(1, 41)]
    assert all(run.converged for run in runs)
    z = [
        (getattr(run, name).mean - getattr(exact, name).mean)
        / getattr(run, name).stderr
        for run in runs
        for name in ("entropy_production", "second_moment", "lyapunov_exponent")
    ]
    assert np.mean(np.abs(z) <= 2) >= 0.88 and 0.6 < np.std(z) < 1.25
