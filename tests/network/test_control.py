"""The control variate: far less noise, no bias, and error bars that still cover."""

import functools

import numpy as np
import pytest
from exact_networks import agrees, fokker_planck, linear_shares, linearised
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import nrlib
from nrlib.network.fast.matmul import Factor
from nrlib.network.observables.production import Production
from nrlib.network.run.outcome import Outcome

# W, sigma, the model, and the centre and half-widths of a box that holds the density.
PAIRS = {
    "symmetric": ([[0, 0.5], [0.5, 0]], 0.1, {}, (0, 0), (0.55, 0.55)),
    "bent": ([[0, 0.7], [0.6, 0]], 0.3, {}, (0, 0), (1.7, 1.7)),
    "off centre": (
        [[0.5, -0.8], [-0.3, 0.2]],
        [0.2, 0.1],
        {"form": "current", "transfer": "softplus", "bias": [1, 0.5], "tau": [1, 3]},
        (1.0, 0.25),
        (1.5, 1.0),
    ),
}


@functools.cache
def exact_shares(name):
    W, sigma, model, *box = PAIRS[name]
    arrays = {k: np.array(v) if isinstance(v, list) else v for k, v in model.items()}
    return fokker_planck(W, sigma, *box, **arrays)


@pytest.fixture
def controlled(monkeypatch):
    """A list that tells, for each run, whether its average used a control."""
    used, fields = [], Outcome.fields

    def spy(self, *arguments):
        used.append(self.verdict.means.probe.size > 0)
        return fields(self, *arguments)

    monkeypatch.setattr(Outcome, "fields", spy)
    return used


def test_the_fokker_planck_reference_is_exact_for_a_linear_pair():
    W, sigma = np.array([[0, 0.8], [0.3, 0]]), np.array([0.1, 0.15])
    shares = fokker_planck(W, sigma, (0, 0), (0.75, 0.8), transfer="linear")
    np.testing.assert_allclose(shares, linear_shares(W, sigma), rtol=1e-6)


@pytest.mark.parametrize("name", PAIRS)
def test_error_bars_cover_a_nonlinear_pair(name, controlled):
    W, sigma, model, *_ = PAIRS[name]
    shares = exact_shares(name)
    runs = [nrlib.measure(W, sigma, duration=2000, rng=k, **model) for k in range(80)]
    assert np.mean(controlled) > 0.9
    for quantity, exact in ("entropy_production", shares.mean()), ("by_neuron", shares):
        values = [getattr(run, quantity) for run in runs]
        z = np.array([(value.mean - exact) / value.stderr for value in values])
        print(
            f"{name} {quantity}: covers {np.mean(np.abs(z) <= 2):.3f}, sd {z.std():.2f}"
        )
        assert np.mean(np.abs(z) <= 2) >= 0.87
        assert 0.6 <= z.std() <= 1.25


@pytest.mark.parametrize("name", PAIRS)
def test_a_nonlinear_pair_under_defaults(name, controlled):
    W, sigma, model, *_ = PAIRS[name]
    exact = exact_shares(name).mean()
    result = nrlib.measure(W, sigma, rng=0, **model)
    assert result.converged and controlled == [True]
    assert agrees(result.entropy_production, exact, bar=1e-4 + exact / 90)


LINEAR = {
    "stiff outlier": nrlib.random_couplings(40, 0.6, rng=0) - 60 / 40,
    "fast rotation": np.array([[0.0, -30], [30, 0]]),
    "faint damping": np.array([[0.99, -1], [1, 0.99]]),
    "chain": np.diag([3.0, 3, 3], -1),
    "large": nrlib.random_couplings(203, 0.7, rng=0),
}


@pytest.mark.parametrize("name", LINEAR)
def test_little_but_the_steps_bias_is_left_in_a_linear_network(name, controlled):
    W = LINEAR[name]
    shares = linear_shares(W, 1.0)
    tolerance = 1e-4 + 0.001 * shares.mean()
    for seed in range(2):
        result = nrlib.measure(W, 1e-6, x0=0, rtol=0.001, rng=seed)
        s = result.entropy_production
        assert result.converged and controlled[-1]
        assert abs(s.mean - shares.mean()) < min(3 * s.stderr, tolerance / 3)
        assert agrees(result.by_neuron, shares, bar=np.inf)
        assert np.median(result.by_neuron.stderr) < 2 * shares.max()
        assert result.by_neuron.mean.mean() == pytest.approx(
            s.mean, rel=1e-9, abs=1e-12
        )
        assert result.heat_rate.mean == pytest.approx(0.5e-12 * s.mean, abs=1e-24)
        assert result.heat_rate.stderr == pytest.approx(0.5e-12 * s.stderr, abs=1e-24)


@pytest.mark.parametrize("sigma", [1e-10, 1e-3])
def test_the_variance_falls_a_hundredfold_away_from_zero(sigma, monkeypatch):
    W = np.random.default_rng(0).random((30, 30)) / 10
    exact = linear_shares(linearised(W, np.ones(30)), 1.0).mean()
    options = {"duration": 500, "dt": 0.02, "atol": 1e-6, "rng": 0}
    ours = nrlib.measure(W, sigma, **options).entropy_production
    monkeypatch.setattr(Production, "controlled", lambda *_: None)
    plain = nrlib.measure(W, sigma, **options).entropy_production
    assert agrees(ours, exact, 2e-5, bar=plain.stderr / 10)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(seed=st.integers(0, 10**6), N=st.integers(2, 9), decades=st.floats(0, 4))
def test_any_stable_linear_network_with_uneven_noise(seed, N, decades):
    rng = np.random.default_rng(seed)
    W, sigma = rng.standard_normal((N, N)), 10 ** rng.uniform(-decades, 0, N)
    W -= np.eye(N) * (np.linalg.eigvals(W).real.max() - rng.uniform(0, 0.9))
    shares = linear_shares(W, sigma)
    result = nrlib.measure(W, sigma, transfer="linear", rtol=0.001, rng=rng)
    assert agrees(
        result.entropy_production, shares.mean(), bar=1e-4 + shares.mean() / 900
    )
    assert agrees(result.by_neuron, shares, bar=shares.max())


def test_one_neuron_produces_nothing():
    result = nrlib.measure([[0.5]], 0.1, rng=0)
    assert result.converged
    assert agrees(result.entropy_production, 0, bar=1e-4)


def test_chaos_is_left_without_a_control(controlled):
    W = nrlib.random_couplings(150, 3, rng=0)
    assert nrlib.measure(W, 0.1, rtol=0.004, rng=0).converged
    assert controlled == [False]


@pytest.mark.parametrize("N, rows", [(1, 1), (5, 7), (37, 130)])
def test_the_product_of_matrices(N, rows):
    a, b = (np.random.default_rng(N).standard_normal((n, N)) for n in (rows, N))
    np.testing.assert_allclose(a @ Factor(b), a @ b, atol=1e-5)


@pytest.mark.parametrize("threshold, weight", [(3, 2.452), (4, 27.21)])
def test_a_neuron_that_rarely_fires_is_in_the_error_bar(threshold, weight):
    """A free neuron drives a linear one, and one that fires in its Gaussian tail."""
    sigma, spread = 0.1, 0.1 / np.sqrt(2)
    W, bias = (
        [[0, 0, 0], [0.2, 0, 0], [weight, 0, 0]],
        [0, 1, -weight * spread * threshold],
    )

    def loss(lag):
        """Return the fall in <u u'> at this lag, by quadrature over one input."""
        rho, z = np.exp(-lag), np.linspace(threshold, threshold + 5, 2001)
        width = np.sqrt(1 - rho**2)
        gap = (rho * z - threshold) / width
        later = width * (gap * stats.norm.cdf(gap) + stats.norm.pdf(gap))
        return np.trapezoid(
            (z - threshold) * (z - threshold - later) * stats.norm.pdf(z), z
        )

    rare = integrate.quad(lambda lag: np.exp(-lag) * loss(lag), 0, 30, epsabs=1e-12)[0]
    exact = (0.2**2 / 2 + weight**2 * rare) / 3
    runs = [
        nrlib.measure(W, sigma, transfer="relu", bias=bias, rng=k) for k in range(8)
    ]
    z = np.array(
        [
            (r.entropy_production.mean - exact) / r.entropy_production.stderr
            for r in runs
        ]
    )
    assert np.abs(z).max() < 4 and np.mean(np.abs(z) < 2) >= 0.75


def test_a_lucky_warm_up_does_not_forgo_the_control(controlled):
    for seed in range(10):
        options = {"transfer": "linear", "max_duration": 1e5, "rng": seed}
        assert nrlib.measure([[0, 0.5], [0.5, 0]], [0.1, 0.11], **options).converged
    assert all(controlled)
