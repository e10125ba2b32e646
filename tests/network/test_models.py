"""Forms, biases, time constants, gains and transfer functions."""

import numpy as np
import pandas as pd
import pytest
from exact_networks import (
    PHI,
    agrees,
    drift,
    jacobian,
    linear_shares,
    noiseless_path,
    scheme_entropy_production,
)
from heun import heun
from scipy import optimize, sparse, special

import nrlib

forms = pytest.mark.parametrize("form", ["rate", "current"])
EXCITATORY_INHIBITORY = np.array([[10.0, -12], [9, -3]])


def circuit(N, form, transfer):
    """A network with one stable fixed point, away from 0 and from any kink."""
    rng = np.random.default_rng(N)
    W = nrlib.random_couplings(N, 1.0, rng=rng) - 0.4 * np.eye(N)
    bias, tau = rng.normal(0.5, 1, N), rng.uniform(1, 3, N)
    gain = 2 if transfer == "logistic" else 0.7
    return W, {
        "form": form,
        "transfer": transfer,
        "bias": bias,
        "tau": tau,
        "gain": gain,
    }


def linearisation(W, model):
    near = noiseless_path(W, np.zeros(len(W)), [200], **model)[-1]
    x = optimize.fsolve(lambda x: drift(W, x, **model), near)
    return x, jacobian(W, x, **model)


@forms
@pytest.mark.parametrize("transfer", PHI)
@pytest.mark.parametrize("N", [6, 50])
def test_weak_noise_follows_the_exact_linearisation(N, transfer, form):
    W, model = circuit(N, form, transfer)
    x, A = linearisation(W, model)
    sigma = np.linspace(1e-5, 2e-5, N)
    shares = linear_shares(A + np.eye(N), sigma)
    s, heat = shares.mean(), np.mean(shares * sigma**2 / 2)
    result = nrlib.measure(W, sigma, **model, rtol=0.02, rng=0)
    assert agrees(result.entropy_production, s, s / 200, bar=result.atol + s / 45)
    assert agrees(result.heat_rate, heat, heat / 100, bar=heat / 20)
    assert agrees(result.by_neuron, shares, s / 50, bar=np.abs(shares).max() / 4)
    assert agrees(result.second_moment, np.mean(x**2), 1e-4, bar=1e-5)
    exponent = nrlib.measure_lyapunov(W, sigma, **model, rng=0)
    leading = np.linalg.eigvals(A).real.max()
    assert agrees(exponent, leading, exponent.atol / 4, bar=0.003)


@forms
@pytest.mark.parametrize("transfer", PHI)
def test_noiseless_paths(transfer, form):
    W, model = circuit(40, form, transfer)
    run = nrlib.simulate(W, 0, 10, **model, rng=0)
    exact = noiseless_path(W, run.x0, run.times, **model)
    np.testing.assert_allclose(run.states, exact, rtol=0, atol=1e-3)


@pytest.mark.parametrize("N, rtol", [(3, 0.01), (40, 0.01), (40, 0.003)])
def test_time_constants_that_differ_a_hundredfold(N, rtol):
    W, tau = nrlib.random_couplings(N, 0.7, rng=1), np.geomspace(0.1, 10, N)
    A = (W - np.eye(N)) / tau[:, None]
    exact = linear_shares(A + np.eye(N), 0.1).mean()
    model = {"tau": tau, "transfer": "linear"}
    assert nrlib.solve_linear(W, 0.1, **model).entropy_production == pytest.approx(
        exact
    )
    result = nrlib.measure(W, 0.1, rtol=rtol, **model, rng=0)
    allowed = (result.atol + rtol * exact) / 4
    assert agrees(result.entropy_production, exact, allowed, bar=4.2 * allowed)
    assert abs(scheme_entropy_production(W, result.dt, tau) - exact) < allowed
    exponent = nrlib.measure_lyapunov(W, 0.1, **model, rng=0)
    assert agrees(exponent, np.linalg.eigvals(A).real.max(), 1.25e-4, bar=5e-4)


@forms
def test_a_change_of_the_unit_of_time_changes_nothing_else(form):
    """A unit that is a power of two leaves every rounding as it was."""
    W, unit = nrlib.random_couplings(20, 1.5, rng=0), 2.0**-6
    results = []
    for tau in 1, unit:
        model = {"sigma": 0.3 / tau**0.5, "tau": tau, "form": form, "rng": 0}
        s = nrlib.measure(W, **model).entropy_production
        exponent = nrlib.measure_lyapunov(W, **model)
        path = nrlib.simulate(W, **model, duration=5 * tau)
        rates = [s.mean, s.stderr, exponent.mean, path.entropy_flow[-1]]
        results.append([*np.multiply(rates, tau), *path.final_state])
    np.testing.assert_allclose(*results, rtol=1e-9)


@forms
def test_relu_neurons_at_their_kink(form):
    """With no bias the network is at its kink whatever the noise."""
    W = np.array([[0, -3, 0.5], [2.5, -1, 0], [-1, 1.5, 0.3]])
    model = {"form": form, "transfer": "relu"}
    s, _, exponent = heun(W, 1.0, 0.5, 0.004, 100_000, **model)
    assert s.stderr < s.mean / 100 and exponent.stderr < 0.003
    for sigma in 1e-6, 1:
        ours = nrlib.measure(W, sigma, **model, rng=0).entropy_production
        assert agrees(ours, s.mean, s.mean / 400 + 3 * s.stderr, bar=s.mean / 90)
    ours = nrlib.measure_lyapunov(W, 1.0, **model, rng=0)
    assert agrees(ours, exponent.mean, 0.00125 + 3 * exponent.stderr, bar=0.005)


def test_a_wilson_cowan_oscillator():
    W = EXCITATORY_INHIBITORY
    model = {"transfer": "logistic", "bias": [-1, -4], "tau": [10, 20]}
    s, moment, _ = heun(W, 0.01, 0.5, 0.05, 200_000, **model)
    assert s.stderr < s.mean / 100
    result = nrlib.measure(W, 0.01, **model, rng=0)
    ours = result.entropy_production
    assert agrees(ours, s.mean, s.mean / 400 + 3 * s.stderr, bar=s.mean / 90)
    assert agrees(result.second_moment, moment.mean, 3 * moment.stderr, bar=0.003)


@pytest.mark.parametrize("form, transfer", [("rate", "softplus"), ("current", "relu")])
def test_error_bars_cover_the_exact_value(form, transfer, uncontrolled):
    W, model = circuit(6, form, transfer)
    exact = linear_shares(linearisation(W, model)[1] + np.eye(6), 1).mean()
    options = {"rtol": 0.04, "max_duration": 6000, "warn": False}
    runs = [nrlib.measure(W, 1e-5, **model, **options, rng=k) for k in range(200)]
    values = [run.entropy_production for run in runs]
    z = np.array([(s.mean - exact) / s.stderr for s in values])
    assert np.mean(np.abs(z) <= 2) >= 0.87
    assert 0.6 <= np.sqrt(np.mean(z**2)) <= 1.25


def test_the_exact_linear_state_with_a_bias():
    """One neuron, at rest at bias / (1 - gain w), drives another."""
    W, model = [[0.25, 0], [1.5, 0]], {"bias": [1, -2], "tau": [2, 0.5], "gain": 2}
    state = nrlib.solve_linear(W, [0.3, 0.1], **model)
    np.testing.assert_allclose(state.mean, [2, 4])
    assert state.covariance[0, 0] == pytest.approx(0.3**2 * 2)
    assert state.second_moment == pytest.approx(10 + np.trace(state.covariance) / 2)
    assert state.heat_rate == pytest.approx(state.by_neuron[1] * 0.1**2 / 4)


@forms
def test_labels_and_sparse_rows_serve_every_model(form):
    W, model = circuit(6, form, "relu")
    names = list("abcdef")
    shuffled = {k: pd.Series(model[k], names)[::-1] for k in ("bias", "tau")}
    calls = {
        nrlib.simulate: {"duration": 5},
        nrlib.measure: {"duration": 500, "warn": False},
        nrlib.measure_lyapunov: {"duration": 500, "warn": False},
    }
    for call, options in calls.items():
        plain = call(sparse.csr_array(W), 0.1, **model, **options, rng=0)
        frame = pd.DataFrame(W, names, names)
        named = call(frame, 0.1, **model | shuffled, **options, rng=0)
        assert list(named.labels) == list(named.tau.index) == names
        pd.testing.assert_series_equal(
            named.final_state, pd.Series(plain.final_state, names)
        )


@forms
@pytest.mark.parametrize(
    "own, named",
    [
        (
            nrlib.Transfer(special.expit, lambda h: 0.25 / np.cosh(h / 2) ** 2),
            "logistic",
        ),
        (nrlib.Transfer(lambda h: h * (h > 0), lambda h: h > 0), "relu"),
        (nrlib.Transfer(lambda h: h, lambda h: 1), "linear"),
    ],
)
def test_a_transfer_of_ones_own_equals_the_named_one(own, named, form):
    W, model = circuit(6, form, named)
    ours, theirs = (
        nrlib.simulate(W, 0.3, 10, **model | {"transfer": f}, rng=0)
        for f in (own, named)
    )
    np.testing.assert_allclose(ours.states, theirs.states, rtol=0, atol=1e-12)
    np.testing.assert_allclose(ours.entropy_flow, theirs.entropy_flow, rtol=1e-10)


def test_a_steep_transfer_gets_the_short_step_that_it_needs():
    steep = nrlib.Transfer(
        lambda h: np.tanh(50 * h), lambda h: 50 / np.cosh(50 * h) ** 2
    )
    W = np.array([[0, -0.4], [0.4, 0]])
    result = nrlib.measure(W, 1e-5, transfer=steep, rng=0)
    assert agrees(result.entropy_production, 400, 1, bar=4.4)
    assert agrees(
        nrlib.measure_lyapunov(W, 0, transfer=steep, rng=0), -1, 0.00125, bar=1e-3
    )
    ours = nrlib.simulate(W, 0.1, 1, transfer=steep, dt=0.001, rng=0)
    theirs = nrlib.simulate(W, 0.1, 1, gain=50, dt=0.001, rng=0)
    np.testing.assert_allclose(ours.states, theirs.states, rtol=0, atol=1e-10)


@pytest.mark.parametrize("sigma", [0.2, 1e-5])
def test_a_kink_anywhere(sigma):
    shifted = nrlib.Transfer(lambda h: np.maximum(h - 0.3, 0), lambda h: h > 0.3)
    W = np.array([[0, -3], [2.5, -1]])
    ours = nrlib.measure(W, sigma, transfer=shifted, bias=0.3, rng=0).entropy_production
    s = heun(W, 0.2, 0.5, 0.004, 50_000, transfer="relu")[0]
    assert s.stderr < s.mean / 50
    assert agrees(ours, s.mean, s.mean / 400 + 3 * s.stderr, bar=s.mean / 90)


@pytest.mark.parametrize(
    "function, slope, message",
    [
        (np.tanh, lambda h: 1 - np.tanh(h), "slope of transfer does not match"),
        (np.tanh, lambda h: 1.01 / np.cosh(h) ** 2, "does not match"),
        (np.sign, np.zeros_like, "does not match"),
        (lambda h: np.clip(h, 0, 6), lambda h: h > 0, "does not match"),
        (np.abs, np.ones_like, "does not match"),
        (np.sqrt, lambda h: 0.5 / np.sqrt(h), "transfer"),
        (np.log, np.reciprocal, "not finite"),
        (lambda h: max(h, 0), lambda h: h > 0, "must each map a NumPy array"),
        (np.tanh, None, "must each map a NumPy array"),
    ],
)
def test_a_faulty_transfer_is_refused(function, slope, message):
    with pytest.raises(ValueError, match=message):
        nrlib.simulate([[0.5]], 0.1, 1, transfer=nrlib.Transfer(function, slope))


@pytest.mark.parametrize("transfer", ["relu", "linear", nrlib.Transfer(np.sin, np.cos)])
def test_the_theory_refuses_what_it_cannot_solve(transfer):
    for call in (
        lambda: nrlib.solve_stationary(2, 0.1, transfer=transfer),
        lambda: nrlib.critical_coupling(0.1, transfer=transfer),
        lambda: nrlib.solve_transient(2, 0.1, 1, transfer=transfer),
        lambda: nrlib.sample_mean_field(2, 0.1, 1, transfer=transfer),
    ):
        with pytest.raises(ValueError, match="transfer.*smooth, odd and bounded"):
            call()


SQUARE = nrlib.Transfer(lambda h: np.maximum(h, 0) ** 2, lambda h: 2 * np.maximum(h, 0))


@pytest.mark.parametrize("dt", [None, 0.01])
@pytest.mark.parametrize(
    "W, model",
    [
        ([[1.5]], {"transfer": "relu", "bias": 1}),
        ([[1.05]], {"transfer": "softplus", "form": "current"}),
        ([[0, 400], [300, 0]], {"transfer": "relu"}),
        (np.full((60, 60), 0.03), {"transfer": "relu", "tau": 0.5}),
        ([[1]], {"transfer": SQUARE, "bias": 1}),
    ],
)
def test_runaway_activity_is_named_and_the_step_is_not_blamed(W, model, dt):
    for call in (
        lambda: nrlib.measure(W, 0.1, **model, dt=dt, rng=0),
        lambda: nrlib.measure_lyapunov(W, 0.1, **model, dt=dt, rng=0),
        lambda: nrlib.simulate(W, 0.1, 1000, **model, dt=dt, interval=1, rng=0),
    ):
        with pytest.raises(ValueError, match="runs away") as error:
            call()
        assert "dt" not in str(error.value)


def test_an_unstable_step_is_not_taken_for_runaway_activity():
    W, model = [[0.5, -60], [60, -1]], {"transfer": "relu", "bias": [60, -58]}
    exact = linear_shares(W, 1).mean()
    s = nrlib.measure(W, 1e-3, **model, x0=1, rng=0).entropy_production
    assert agrees(s, exact, exact / 400, bar=exact / 90)
    wide = nrlib.Transfer(lambda h: h, np.ones_like)
    with pytest.raises(ValueError, match="dt = 0.1 is too long"):
        nrlib.measure(W, 1e-3, transfer=wide, dt=0.1, rng=0)


@pytest.mark.parametrize(
    "options, message",
    [
        ({"form": "voltage"}, "form must be rate or current"),
        ({"tau": 0}, "tau must be at least"),
        ({"tau": [1, -1]}, "tau must be at least"),
        ({"tau": [1, 2, 3]}, "tau must be one number or 2"),
        ({"bias": np.nan}, "bias must not be NaN"),
        ({"gain": [1, 2]}, "gain must be one number"),
        ({"gain": 1e12}, "gain times W"),
        ({"transfer": np.tanh}, "transfer must be"),
    ],
)
def test_a_faulty_model_is_refused_by_name(options, message):
    W = [[0, -2], [2, 0]]
    for call in nrlib.measure, nrlib.measure_lyapunov, nrlib.solve_linear:
        with pytest.raises(ValueError, match=message):
            call(W, 0.1, **options)
    with pytest.raises(ValueError, match=message):
        nrlib.simulate(W, 0.1, 1, **options)


def test_a_transfer_that_changes_between_calls_is_read_afresh():
    line = np.poly1d([1.0, 0.0])  # mutable, and not hashable
    own = nrlib.Transfer(line, lambda h: line[1])
    for slope in 1, -3:
        line[1] = slope
        assert nrlib.simulate([[0]], 0, 40, transfer=own, bias=2).final_state == (
            pytest.approx(2 * slope)
        )
        exponent = nrlib.measure_lyapunov([[0.5]], 0.1, transfer=own, rng=0)
        assert agrees(exponent, slope / 2 - 1, bar=0.0013)


@pytest.mark.parametrize("seed", range(4))
def test_an_escape_that_noise_brings_about_is_a_runaway_too(seed):
    """Rest at 0 is stable, and the barrier at 0.5 is crossed within thousands."""
    model = {"transfer": "relu", "bias": -0.5, "x0": 0, "rng": seed}
    with pytest.raises(ValueError, match="runs away"):
        nrlib.measure([[2]], 0.14, **model, duration=1e5)
    with pytest.raises(ValueError, match="runs away"):
        nrlib.simulate([[2]], 0.14, 1e5, **model, interval=100)


@pytest.mark.parametrize(
    "options", [{}, {"duration": 3000}, {"rtol": 0.004, "x0": 100}]
)
@forms
def test_rounded_weights_leave_no_trace_of_the_start(form, options):
    """ReLU has no scale, so faint noise must give what loud noise does."""
    W = np.random.default_rng(0).standard_normal((50, 50)) / np.sqrt(50)
    s, moment, _ = heun(W, 1, 0.5, 0.02, 2000, form=form, transfer="relu")
    result = nrlib.measure(W, 1e-9, form=form, transfer="relu", **options, rng=0)
    assert result.storage != "float64" and s.stderr < s.mean / 20
    assert agrees(result.entropy_production, s.mean, 3 * s.stderr, bar=s.mean / 50)
    scaled = moment.mean * 1e-18
    assert agrees(result.second_moment, scaled, 3e-18 * moment.stderr, bar=scaled / 50)


@forms
def test_rest_on_a_kink_has_no_exponent(form):
    W, model = (
        nrlib.random_couplings(20, 1.0, rng=0),
        {"form": form, "transfer": "relu"},
    )
    with pytest.warns(nrlib.ConvergenceWarning) as caught:
        result = nrlib.measure_lyapunov(W, 0, **model, max_duration=1e4, rng=0)
    assert "kink" in str(caught[-1].message) and not result.converged
    assert nrlib.measure_lyapunov(W, 0, **model, bias=0.1, rng=0).converged


@pytest.mark.parametrize("corner", [20, 40.5, 100, 200.3])
def test_a_kink_far_from_zero(corner):
    """A cap and a threshold at `corner` are ReLU's kink, moved or turned over."""
    cap = nrlib.Transfer(lambda h: np.minimum(h, corner), lambda h: h < corner)
    late = nrlib.Transfer(lambda h: np.maximum(h - corner, 0), lambda h: h > corner)
    W = np.array([[0, -1], [1, 0]])
    s = heun(W, 1, 0.5, 0.02, 100_000, transfer="relu")[0]
    assert s.stderr < s.mean / 40
    for f, bias, x0 in (cap, [2 * corner, 0], corner), (late, corner, 0):
        ours = nrlib.measure(W, 1, transfer=f, bias=bias, x0=x0, rng=0)
        assert agrees(ours.entropy_production, s.mean, 3 * s.stderr, bar=s.mean / 90)


def test_the_flow_of_faint_noise_around_a_large_state():
    W, model = [[20, -40], [60, -50]], {"bias": [60, 30], "tau": [0.02, 0.01]}
    exact = nrlib.solve_linear(W, 1e-6, **model).entropy_production
    run = nrlib.simulate(W, 1e-6, 150, transfer="relu", interval=1e-3, **model, rng=0)
    parts = run.entropy_flow[-140_000:].reshape(25, -1).mean(axis=1)
    assert abs(parts.mean() - exact) < exact / 200 + 3 * parts.std() / 5 < exact / 40


def test_a_chain_that_amplifies_enormously_does_not_run_away():
    run = nrlib.simulate(2 * np.eye(60, k=-1), 0, 200, transfer="relu", bias=1, x0=0)
    np.testing.assert_allclose(run.final_state, 2.0 ** np.arange(1, 61) - 1, rtol=1e-6)


def test_a_perfect_integrator_runs_away_however_slowly():
    with pytest.raises(ValueError, match="runs away"):
        nrlib.measure([[1]], 0.1, transfer="relu", bias=1, rng=0)
