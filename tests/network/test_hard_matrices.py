"""Random hard networks: each field matches a reference, or says that it may not."""

import numpy as np
import pytest
from exact_networks import PHI
from heun import heun
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nrlib

DURATION = 2000
FORMS, TRANSFERS = st.sampled_from(["rate", "current"]), ["tanh", "logistic"]
SEEDS = st.integers(0, 10**6)
SLOPES = {"tanh": lambda h: 1 - np.tanh(h) ** 2, "relu": lambda h: 1.0 * (h > 0)}


def examples(count):
    return settings(
        derandomize=True, deadline=None, max_examples=count, phases=[Phase.generate]
    )


def draw(kind, rng):
    N = rng.integers(2, 7)
    W, Q = rng.standard_normal((N, N)), np.linalg.qr(rng.standard_normal((N, N)))[0]
    if kind == "non-normal":  # a strong feed-forward chain, in a random basis
        return Q @ (np.triu(W, 1) * rng.uniform(3, 12) - np.eye(N)) @ Q.T
    if kind == "stiff":
        return W / N + Q @ np.diag(-(40 ** np.linspace(0, 1, N))) @ Q.T
    if kind == "saturating":  # strong, but with no symmetric part to latch it
        return (W - W.T) * rng.uniform(4, 12)
    if kind == "slow":  # its last mode decays in 10 to 300 time constants
        W /= np.sqrt(N)
        return W + np.eye(N) * (1 - 10 ** rng.uniform(-2.5, -1) - max(rates(W)))
    W = (W - W.T) * 1.5 + np.diag(rng.uniform(-2, 0.8, N))
    W[: N // 2, N // 2 :] = 0
    order = rng.permutation(N)
    return W[np.ix_(order, order)]


def rates(W):
    return np.sort(np.linalg.eigvals(W).real)[::-1]


def assert_close(ours, theirs, bias, bar):
    error = np.hypot(ours.stderr, theirs.stderr)
    assert abs(ours.mean - theirs.mean) < 5 * error + bias
    assert error < bar


@pytest.mark.parametrize("kind", ["non-normal", "stiff", "saturating", "reducible"])
def test_each_result_is_right_or_says_that_it_has_not_converged(kind):
    converged = []

    @examples(8)
    @given(SEEDS, FORMS, st.sampled_from(TRANSFERS))
    def check(seed, form, transfer):
        model = {"form": form, "transfer": transfer}
        rng = np.random.default_rng(seed)
        W = draw(kind, rng)
        sigma, x0 = rng.uniform(0.2, 0.6), rng.random(len(W))
        fastest = 1 + np.linalg.norm(W, 2)
        s, moment, exponent = heun(W, sigma, x0, 0.04 / fastest, DURATION, **model)
        # The flow is the difference of 2 <F^2> / sigma^2 and a decay rate of this size.
        scale = abs(s.mean) + 1 + np.abs(np.diag(W)).mean()
        shared = model | {"x0": x0, "rng": rng, "warn": False}

        run = nrlib.simulate(W, sigma, DURATION, interval=0.05, **shared)
        parts = run.entropy_flow[1:].reshape(40, -1).mean(axis=1)[4:]
        flow = nrlib.Estimate(parts.mean(), parts.std(ddof=1) / 6)
        result = nrlib.measure(W, sigma, rtol=0.02, atol=0.01, **shared)
        growth = nrlib.measure_lyapunov(W, sigma, atol=0.02, **shared)
        if run.converged:
            assert_close(flow, s, scale / 200, scale / 15)
        if result.converged:
            assert_close(result.entropy_production, s, 0, scale / 15)
            assert_close(result.second_moment, moment, 0, moment.mean / 15)
        if growth.converged:
            assert_close(growth, exponent, 0, 0.05)
        converged.extend([run.converged, result.converged, growth.converged])

    check()
    assert np.mean(converged) > 0.8


@pytest.mark.parametrize("kind", ["slow", "non-normal", "reducible"])
def test_two_errors_cover_every_field_of_a_linear_network_in_any_units(kind):
    scores = {}
    for seed in range(30):
        rng, brief = np.random.default_rng(seed), seed % 2
        W, (size, tau) = draw(kind, rng), 10 ** rng.uniform(-4, 4, 2)
        if kind == "non-normal":  # part its eigenvalues, or rounding would set them
            W = W / 3 - np.diag(rng.uniform(0, 0.3, len(W)))
            W -= np.eye(len(W)) * rates(W)[0]
        sigma = size * rng.uniform(0.3, 1, len(W)) / np.sqrt(tau)
        model = {"transfer": "linear", "tau": tau, "bias": size * rng.random(len(W))}
        exact = vars(nrlib.solve_linear(W, sigma, **model))
        exact = exact | {"lyapunov_exponent": (rates(W)[0] - 1) / tau}
        options = {"duration": 1000 * tau if brief else None, "rng": rng, "warn": False}
        result = nrlib.measure(W, sigma, lyapunov=True, rtol=0.03, **model, **options)
        spectrum = nrlib.measure_spectrum(W, sigma, **model, **options)
        found = {k: v for k, v in vars(result).items() if isinstance(v, nrlib.Estimate)}
        found["exponents"], exact["exponents"] = (
            spectrum.exponents,
            (rates(W) - 1) / tau,
        )
        assert spectrum.dimension.mean == spectrum.ks_entropy.mean == 0
        scores.setdefault("settled", []).extend([result.settled, spectrum.settled])
        for name, value in found.items():
            z = np.ravel((value.mean - exact[name]) / value.stderr)
            scores.setdefault(name, []).extend(z)

    assert np.mean(scores.pop("settled")) > 0.8 and len(scores) == 6
    for name, z in scores.items():
        assert np.mean(np.abs(z) < 2) >= 0.84 and np.abs(z).max() < 5, name
    assert np.mean(np.abs(np.concatenate(list(scores.values()))) < 2) > 0.93


@examples(6)
@given(SEEDS, FORMS, st.sampled_from(list(SLOPES)), st.floats(-4, 4))
def test_a_transfer_of_ones_own_gives_the_same_in_any_units(seed, form, name, decades):
    """It is the named one, in units of c and with its middle moved."""
    rng, c = np.random.default_rng(seed), 10**decades
    W, shift = nrlib.random_couplings(12, 0.7, mu=-1, rng=rng), rng.uniform(-1, 1)
    own = nrlib.Transfer(
        lambda h: c * PHI[name](h / c - shift), lambda h: SLOPES[name](h / c - shift)
    )
    options = {"form": form, "lyapunov": True, "duration": 3000, "rng": rng}
    named = nrlib.measure(W, 0.3, transfer=name, bias=0.2, **options)
    ours = nrlib.measure(W, 0.3 * c, transfer=own, bias=(0.2 + shift) * c, **options)
    assert_close(ours.entropy_production, named.entropy_production, 0, 0.02)
    assert_close(ours.lyapunov_exponent, named.lyapunov_exponent, 0, 0.01)


@examples(8)
@given(SEEDS)
def test_with_several_attractors_a_result_describes_one_or_says_otherwise(seed):
    """A latch sets the gain of a rotating pair, and starts at or near its border."""
    rng = np.random.default_rng(seed)
    W = [[3, 0, 0], [1, 0, -(turn := rng.uniform(1, 3))], [1, turn, 0]]
    model, x0 = {"bias": [0, 1, 1]}, [rng.choice([0, 0.02, -0.3]), 0, 0]
    options = {"lyapunov": True, "max_duration": 1e5, "rng": rng, "warn": False}
    result = nrlib.measure(W, 0.05, x0=x0, **model, **options)
    wells = np.sign([state[0] for state in result.final_states])
    assert result.settled == (np.ptp(wells) == 0)
    if result.settled:
        s, moment, exponent = heun(W, 0.05, result.final_state, 0.01, 5000, **model)
        assert_close(result.entropy_production, s, 0, s.mean / 20)
        assert_close(result.second_moment, moment, 0, 0.002)
        assert_close(result.lyapunov_exponent, exponent, 0, 0.01)


@examples(10)
@given(st.floats(5, 60), st.floats(0.1, 0.9), st.booleans())
def test_a_drive_may_make_a_path_stiff_at_any_time(strength, when, by_gain):
    """Most of the time f is saturated, or the coupling is weak."""
    if by_gain:
        drive = {"gain": lambda t: np.exp(-(((t - 20 * when) / 1.5) ** 2)), "bias": 0.5}
    else:
        drive = {"bias": lambda t: strength * np.clip((t - 20 * when) / 2, -3, 3)}
    ours, exact = (
        nrlib.simulate([[-strength]], 0, 20, x0=-1, dt=dt, interval=0.1, **drive)
        for dt in (None, 2e-4)
    )
    assert ours.converged
    np.testing.assert_allclose(ours.states, exact.states, atol=0.005)
    np.testing.assert_allclose(ours.heat, exact.heat, atol=0.01 * exact.heat[-1])
