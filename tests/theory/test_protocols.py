"""The transient mean field with a J that changes, and its heat."""

import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special

import nrlib

RAMPS = (Path(__file__).parent / "reference" / "ramps.csv").read_text().splitlines()


@pytest.mark.parametrize("row", list(csv.reader(RAMPS))[1:])
def test_reference_ramps(row):
    first, last, duration, sigma, start, heat, moment = map(float, row[1:])
    path = nrlib.solve_transient(
        lambda t: first + (last - first) * t / duration,
        sigma,
        duration,
        initial_second_moment=start,
        transfer=row[0],
    )
    assert path.converged and path.heat[0] == 0
    assert_allclose([path.heat[-1], path.second_moment[-1]], [heat, moment], rtol=1e-5)


# Each J, and its integral from 0.
SHAPES = {
    "jump": (
        lambda t: 0.5 + 3 * (t >= np.e),
        lambda t: t / 2 + 3 * np.maximum(t - np.e, 0),
    ),
    "pulse": (lambda t: 20 * (1 < t <= 1.02), lambda t: 20 * np.clip(t - 1, 0, 0.02)),
    "brief pulse": (
        lambda t: 100 * (1.0021 < t <= 1.0029),
        lambda t: 100 * np.clip(t - 1.0021, 0, 0.0008),
    ),
    "corner": (lambda t: abs(t - 1.3), lambda t: (1.69 + (t - 1.3) * abs(t - 1.3)) / 2),
    "root": (np.sqrt, lambda t: t**1.5 / 1.5),
    "sharp root": (
        lambda t: (4 - t) ** 0.25 + t**0.1,
        lambda t: (4**1.25 - (4 - t) ** 1.25) / 1.25 + t**1.1 / 1.1,
    ),
    "fast": (lambda t: 1 + np.cos(30 * t), lambda t: t + np.sin(30 * t) / 30),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_linear_network_feels_only_the_integral_of_J(name):
    """Without noise x is exp(G W - t) x(0), whose correlation is a Bessel function."""
    J, G = SHAPES[name]
    path = nrlib.solve_transient(J, 0, 4, initial_second_moment=1e-14)
    t = path.times[:, None]
    exact = 1e-14 * np.exp(-t - t.T) * special.i0(2 * np.sqrt(abs(G(t) * G(t.T))))
    assert path.converged
    assert_allclose(path.correlation, exact, rtol=1e-5)

    def power(t):
        z = 2 * G(t)
        return np.exp(-2 * t) * (
            (1 + J(t) ** 2) * special.i0(z) - 2 * J(t) * special.i1(z)
        )

    heat = integrate.quad(
        power, 0, 4, points=[1, 1.0021, 1.0029, 1.02, 1.3, np.e], limit=200
    )[0]
    assert_allclose(path.heat[-1], 1e-14 * heat, rtol=1e-5)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(wait=st.floats(1e-3, 2), J=st.floats(0.1, 10), sigma=st.floats(0.01, 2))
def test_waiting_at_rest_only_delays_a_jump(wait, J, sigma):
    rest = {"sigma": sigma, "initial_second_moment": sigma**2 / 2}
    late = nrlib.solve_transient(lambda t: J * (t > wait), duration=wait + 1.5, **rest)
    prompt = nrlib.solve_transient(J, duration=1.5, **rest)
    for name in "second_moment", "heat", "entropy_flow":
        assert_allclose(getattr(late, name)[-1], getattr(prompt, name)[-1], rtol=1e-4)


@pytest.mark.parametrize("J, flow", [(lambda t: t >= 1, 1), (lambda t: t > 1, 0)])
def test_a_time_on_a_jump_is_on_the_side_that_the_function_says(J, flow):
    """At rest, a sudden J adds J^2 to the flow of a linear network."""
    path = nrlib.solve_transient(J, 1e-4, 2, initial_second_moment=0.5e-8)
    assert path.entropy_flow[path.times == 1] == pytest.approx(flow, abs=1e-6)


@pytest.mark.parametrize(
    "J",
    [
        lambda t: 2 * np.heaviside(t - 1, 0.5),
        lambda t: 2 * (1 <= t < 3),
        lambda t: [0, 2, 2][int(t)],
    ],
)
def test_values_at_single_instants_do_not_matter(J):
    ours, plain = (
        nrlib.solve_transient(f, 0.3, 3) for f in (J, lambda t: 2 * (t >= 1))
    )
    assert ours.converged
    assert_allclose(ours.entropy_flow, plain.entropy_flow, rtol=1e-6)


def test_the_heat_is_the_integral_of_the_flow():
    path = nrlib.solve_transient(lambda t: 2 + np.sin(t), 0.4, 5)
    flow = integrate.cumulative_simpson(path.entropy_flow, x=path.times, initial=0)
    assert_allclose(path.heat, 0.08 * flow, rtol=1e-4)


@pytest.mark.parametrize("value", [np.nan, -0.1, 101, [1, 2], None, "high"])
def test_a_faulty_J_is_refused_with_the_time(value):
    with pytest.raises(ValueError, match=r"J at time 1\.50?\d* "):
        nrlib.solve_transient(lambda t: value if t >= 1.5 else 1.0, 0.1, 3)


def test_a_random_J_is_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="same value each time"):
        nrlib.solve_transient(lambda t: rng.random(), 0.1, 3)
