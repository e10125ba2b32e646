"""`simulate` with a gain and a bias that change, and the heat along its path."""

import itertools

import numpy as np
import pandas as pd
import pytest
from exact_networks import drift
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, sparse

import nrlib

W = nrlib.random_couplings(6, 1.5, rng=0) + 0.3 * np.eye(6)
X0 = np.linspace(-1, 1, 6)
DRIVES = {
    "smooth": (lambda t: 1 + np.sin(2 * t), lambda t: np.cos(3 * t + X0), []),
    "jumps between steps": (
        lambda t: 0.5 if t < 0.7137 else -1.5,
        lambda t: X0 * (1.2345 < t < 1.2811) + np.sin(t),
        [0.7137, 1.2345, 1.2811],
    ),
    "jumps on steps": (
        lambda t: 1 + (t > 1),
        lambda t: np.heaviside(t - 2, 0.5),
        [1, 2],
    ),
}


def exact_end(gain, bias, jumps, duration, **model):
    """The final state and heat without noise, solved from jump to jump."""

    def motion(t, y, a, b):
        t = np.clip(t, a + 1e-12, b - 1e-12)
        F = drift(W, y[:-1], gain=gain(t), bias=bias(t), **model)
        return [*F, np.mean(F**2)]

    y = [*X0, 0]
    for span in itertools.pairwise([0, *jumps, duration]):
        y = integrate.solve_ivp(
            motion, span, y, "DOP853", args=span, rtol=1e-11, atol=1e-12
        ).y[:, -1]
    return y


@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("name", DRIVES)
def test_the_state_and_the_heat_are_second_order(name, form):
    gain, bias, jumps = DRIVES[name]
    model = {"form": form, "tau": np.linspace(1, 2, 6)}
    exact = exact_end(gain, bias, jumps, 3, **model)
    for dt in 0.02, 0.002, 0.0005, None:
        run = nrlib.simulate(W, 0, 3, gain=gain, bias=bias, x0=X0, dt=dt, **model)
        assert np.abs([*run.final_state, run.heat[-1]] - exact).max() < 2 * run.dt**2
    assert run.gain is gain and run.bias is bias and run.converged


def test_constant_functions_are_constants():
    options = {"W": W, "sigma": 0.3, "duration": 5, "rng": 0}
    one = nrlib.simulate(gain=lambda t: 2, bias=lambda t: list(X0), **options)
    other = nrlib.simulate(gain=2, bias=X0, **options)
    for name in "states", "entropy_flow", "heat":
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 10**6), hold=st.floats(0.001, 1))
def test_a_table_of_inputs_is_followed_exactly(seed, hold):
    """A lone neuron in current form relaxes to each value in turn."""
    values, x = np.random.default_rng(seed).standard_normal(10), 0.0
    run = nrlib.simulate(
        [[0]], 0, 10 * hold, form="current", x0=0, bias=lambda t: values[int(t / hold)]
    )
    for value in values:
        x = value + (x - value) * np.exp(-hold)
    assert run.final_state[0] == pytest.approx(x, abs=1e-8)


@pytest.mark.parametrize("omega", [1, 2 * np.pi / 0.05, 2 * np.pi / 0.0125, 500])
def test_the_default_step_follows_a_fast_input(omega):
    options = {"form": "current", "x0": 0, "bias": lambda t: np.cos(omega * t)}
    run = nrlib.simulate([[0]], 0, 4, **options)
    exact = (
        (np.exp(1j * omega * run.times) - np.exp(-run.times)) / (1 + 1j * omega)
    ).real
    np.testing.assert_allclose(run.states[:, 0], exact, atol=0.005 * exact.max())
    if omega > 100:
        with pytest.warns(nrlib.ConvergenceWarning, match="too long"):
            nrlib.simulate([[0]], 0, 4, dt=0.05, **options)


@pytest.mark.parametrize("decay", [0.02, 0.1, 0.5])
def test_the_default_step_follows_a_brief_synaptic_input(decay):
    def bias(t):
        return np.exp((1 - t) / decay) if t > 1 else 0

    def x(age):
        return (np.exp(-age) - np.exp(-age / decay)) / (1 / decay - 1)

    run = nrlib.simulate([[0]], 0, 2, form="current", x0=0, bias=bias)
    heat = integrate.quad(lambda age: (np.exp(-age / decay) - x(age)) ** 2, 0, 1)[0]
    np.testing.assert_allclose(
        [run.final_state[0], run.heat[-1]], [x(1), heat], rtol=0.01
    )
    assert run.converged is True


@pytest.mark.parametrize("hold, start", [(0.02, 0), (0.1, 0), (0.1, 0.05), (0.07, 0)])
def test_frequent_jumps_leave_the_noise_and_the_heat_alone(hold, start):
    """They are too small to matter, so these pairs keep a variance of 1/2 and s = 1."""
    pairs = sparse.kron(sparse.eye_array(2000), [[0, -1], [1, 0]]).tocsr()
    x0 = np.random.default_rng(1).normal(0, 0.5**0.5, 4000)
    run = nrlib.simulate(
        pairs,
        1,
        60,
        transfer="linear",
        x0=x0,
        interval=1,
        rng=0,
        bias=lambda t: 1e-6 * (int((t + start) / hold) % 2),
    )
    # The standard errors are 0.2% and 0.4%.
    assert run.second_moment.mean() == pytest.approx(0.5, rel=0.01)
    assert run.entropy_to_bath[-1] / 60 == pytest.approx(1, rel=0.015)


def test_each_neuron_may_have_jumps_of_its_own():
    onsets = np.random.default_rng(0).random(300)
    run = nrlib.simulate(
        np.zeros((300, 300)), 0, 1, form="current", x0=0, bias=lambda t: t > onsets
    )
    np.testing.assert_allclose(run.final_state, -np.expm1(onsets - 1), atol=1e-8)
    assert run.dt == 0.05


def test_an_input_is_followed_to_the_last_record():
    options = {"form": "current", "x0": 0, "interval": 0.6}
    run = nrlib.simulate([[0]], 0, 1, bias=lambda t: t, **options)
    assert run.final_state[0] == pytest.approx(0.2 + np.exp(-1.2), rel=1e-3)


def test_a_random_function_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="bias at time 0 must give the same value"):
        nrlib.simulate(W, 0.1, 1, bias=lambda t: rng.random(6))


def test_the_default_step_suits_a_gain_that_comes_late():
    rotation = [[0, -1], [1, 0]]
    run = nrlib.simulate(
        rotation, 0, 2, transfer="linear", gain=lambda t: 50 * (t > 1.5), x0=[1, 0]
    )
    exact = np.exp(-2) * np.array([np.cos(25), np.sin(25)])
    np.testing.assert_allclose(run.final_state, exact, atol=0.01 * np.exp(-2))


def test_a_linear_network_may_be_unstable_for_a_while():
    run = nrlib.simulate(
        [[1]], 0, 6, transfer="linear", gain=lambda t: 3 * (t < 2), x0=1
    )
    assert run.final_state[0] == pytest.approx(1, rel=0.01)
    with pytest.raises(ValueError, match="runs away"):
        nrlib.simulate([[1]], 0, 200, transfer="linear", gain=lambda t: 3, x0=1)


def test_a_labelled_bias_is_matched_to_its_neurons():
    frame = pd.DataFrame(np.zeros((2, 2)), ["a", "b"], ["a", "b"])
    run = nrlib.simulate(
        frame, 0, 20, form="current", bias=lambda t: pd.Series({"b": 2, "a": 1})
    )
    assert run.final_state.round(6).to_dict() == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    "name, value",
    [
        ("gain", np.nan),
        ("gain", [1, 2]),
        ("gain", None),
        ("bias", np.inf),
        ("bias", [1, 2]),
        ("bias", "on"),
    ],
)
def test_a_faulty_function_is_refused_with_the_time(name, value):
    with pytest.raises(ValueError, match=rf"{name} at time 1\.5 "):
        nrlib.simulate(W, 0.1, 3, **{name: lambda t: value if t >= 1.5 else 1.0})


@pytest.mark.parametrize("call", [nrlib.measure, nrlib.measure_lyapunov])
def test_only_simulate_takes_a_function(call):
    with pytest.raises(ValueError, match="gain must be constant"):
        call(W, 0.1, gain=lambda t: 1)


def test_uncoupled_neurons_give_off_their_loss_of_energy():
    sigma, tau = np.array([0.1, 1, 3]), np.array([1, 2, 0.5])
    run = nrlib.simulate(np.zeros((3, 3)), sigma, 100, tau=tau, x0=2, interval=1, rng=0)
    released = (4 - run.states**2) / 2 / tau
    # A step of z time constants errs at random by z^2 / sqrt(2), in entropy.
    errors = (run.dt / tau) ** 2 * np.sqrt(100 / run.dt / 2) / 3
    for found, unit in (run.heat, sigma**2 / 2), (run.entropy_to_bath, np.ones(3)):
        exact = np.mean(released * unit / (sigma**2 / 2), axis=1)
        np.testing.assert_allclose(found, exact, atol=4 * np.linalg.norm(errors * unit))
    assert run.heat[0] == run.entropy_to_bath[0] == 0


def test_the_heat_is_the_stratonovich_sum_of_its_own_path():
    run = nrlib.simulate(W, 0.5, 10, dt=1e-4, rng=0)
    F = np.tanh(run.states @ W.T) - run.states
    summed = np.cumsum(
        np.mean((F[1:] + F[:-1]) / 2 * np.diff(run.states, axis=0), axis=1)
    )
    np.testing.assert_allclose(run.heat[1:], summed, atol=0.01)
    np.testing.assert_allclose(run.entropy_to_bath, 8 * run.heat, atol=1e-10)


@pytest.mark.parametrize("form", ["rate", "current"])
def test_the_mean_entropy_is_the_integral_of_the_flow(form):
    """Here 500 small networks, with self-coupling, run side by side."""
    many = sparse.kron(sparse.eye_array(500), W).tocsr()
    model = {"form": form, "tau": np.tile(np.linspace(1, 2, 6), 500), "rng": 0}
    run = nrlib.simulate(
        many, np.tile(0.5 + X0 / 4, 500), 100, gain=lambda t: 1.5 + np.sin(t), **model
    )
    flow = integrate.cumulative_trapezoid(run.entropy_flow, run.times, initial=0)
    gaps = np.diff((run.entropy_to_bath - flow)[:: len(flow) // 20])
    band = 4 * gaps.std() * np.sqrt(len(gaps))
    assert abs(run.entropy_to_bath[-1] - flow[-1]) < band < 0.015 * flow[-1]


@pytest.mark.parametrize("turn, clip", [(0.5, 4), (1, 1), (2, 0.5)])
def test_the_fluctuation_theorem(turn, clip):
    rotation = [[0, -turn], [turn, 0]]
    run = nrlib.simulate(
        rotation, 1, 2e5 * clip**0.5, transfer="linear", x0=0, interval=clip, rng=0
    )
    produced = np.diff(2 * run.entropy_to_bath + np.sum(run.states**2, axis=1))
    counts = np.histogram(produced, np.linspace(-4, 4, 33))[0]
    made, destroyed, sizes = counts[16:], counts[15::-1], (np.arange(16) + 0.5) / 4
    weights = sizes / (1 / made + 1 / destroyed)
    slope = weights @ np.log(made / destroyed) / (weights @ sizes)
    assert abs(slope - 1) < 0.05 and (weights @ sizes) ** -0.5 < 0.01
    assert produced.mean() / clip == pytest.approx(2 * turn**2, rel=0.015)


def test_a_ramp_through_the_steep_part_gets_a_short_step():
    """0.520 ± 0.004 is by Heun's method at a step of 5e-4. Both ends are saturated."""
    options = {"bias": lambda t: min(-60 + 12 * t, 60), "x0": -1}
    heats = [
        nrlib.simulate([[-40]], 0.1, 24, **options, rng=k).heat[-1] for k in range(10)
    ]
    error = np.hypot(np.std(heats) / 3, 0.004)
    assert abs(np.mean(heats) - 0.520) < 4 * error < 0.1


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.floats(0.1, 2.5), st.floats(4e-4, 0.03), st.floats(0, 1e6))
def test_a_brief_pulse_is_found_beside_any_input_to_another_neuron(begin, width, loud):
    def bias(t):
        return [loud * np.sin(2 * t), float(begin <= t < begin + width)]

    run = nrlib.simulate(np.zeros((2, 2)), 0, 3, x0=0, form="current", bias=bias)
    exact = np.expm1(width) * np.exp(begin - 3)
    assert run.final_state[1] == pytest.approx(exact, rel=1e-5)
