"""Random hard networks: each result matches Heun's method, or says that it may not."""

import numpy as np
import pytest
from heun import heun
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import nrlib

DURATION = 2000
FORMS, TRANSFERS = ["rate", "current"], ["tanh", "logistic"]


def draw(kind, rng):
    N = rng.integers(2, 7)
    W, Q = rng.standard_normal((N, N)), np.linalg.qr(rng.standard_normal((N, N)))[0]
    if kind == "non-normal":  # a strong feed-forward chain, in a random basis
        return Q @ (np.triu(W, 1) * rng.uniform(3, 12) - np.eye(N)) @ Q.T
    if kind == "stiff":
        return W / N + Q @ np.diag(-(40 ** np.linspace(0, 1, N))) @ Q.T
    if kind == "saturating":  # strong, but with no symmetric part to latch it
        return (W - W.T) * rng.uniform(4, 12)
    W = (W - W.T) * 1.5 + np.diag(rng.uniform(-2, 0.8, N))
    W[: N // 2, N // 2 :] = 0
    order = rng.permutation(N)
    return W[np.ix_(order, order)]


def assert_close(ours, theirs, bias, bar):
    error = np.hypot(ours.stderr, theirs.stderr)
    assert abs(ours.mean - theirs.mean) < 5 * error + bias
    assert error < bar


@pytest.mark.parametrize("kind", ["non-normal", "stiff", "saturating", "reducible"])
def test_each_result_is_right_or_says_that_it_has_not_converged(kind):
    converged = []

    @settings(derandomize=True, deadline=None, max_examples=8, phases=[Phase.generate])
    @given(st.integers(0, 10**6), st.sampled_from(FORMS), st.sampled_from(TRANSFERS))
    def check(seed, form, transfer):
        model = {"form": form, "transfer": transfer}
        rng = np.random.default_rng(seed)
        W = draw(kind, rng)
        sigma, x0 = rng.uniform(0.2, 0.6), rng.random(len(W))
        fastest = 1 + np.linalg.norm(W, 2)
        s, _, exponent = heun(W, sigma, x0, 0.04 / fastest, DURATION, **model)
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
            assert_close(result.entropy_production, s, scale / 200, scale / 15)
        if growth.converged:
            assert_close(growth, exponent, 0.005, 0.05)
        converged.extend([run.converged, result.converged, growth.converged])

    check()
    assert np.mean(converged) > 0.8
