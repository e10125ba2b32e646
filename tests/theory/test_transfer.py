"""One entry in the table of transfer functions is all that a new one needs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from stationary_oracles import ALGEBRAIC, by_quadrature

import nrlib
from nrlib._transfer import TRANSFERS, Sigmoid

# h / sqrt(1 + h^2), which saturates only as a power of h
THIRD = Sigmoid(
    function=lambda h: h / np.hypot(1, h),
    slope=lambda h: (1 + h**2) ** -1.5,
    deficit=lambda h: -np.expm1(-1.5 * np.log1p(h**2)),
)


@pytest.fixture
def third(monkeypatch):
    monkeypatch.setitem(TRANSFERS, "algebraic", THIRD)
    return "algebraic"


SIGMOIDS = {name: f for name, f in TRANSFERS.items() if isinstance(f, Sigmoid)}


@pytest.mark.parametrize("f", [*SIGMOIDS.values(), THIRD], ids=[*SIGMOIDS, "third"])
def test_definition_is_consistent(f):
    h = np.linspace(-8, 8, 161)
    difference = (f.function(h + 1e-5) - f.function(h - 1e-5)) / 2e-5
    assert_allclose(f.slope(h), difference, atol=1e-9)
    assert_allclose(f.slope(h) + f.deficit(h), 1, rtol=1e-14)
    assert_allclose(f.function(-h), -f.function(h))
    assert (np.diff(f.slope(h[h >= 0])) < 0).all()
    tiny, ends = np.array([1e-9, 1e-10]), np.array([0, 1e9, 1e19])
    assert_allclose(f.deficit(tiny)[0] / f.deficit(tiny)[1], 100, rtol=1e-12)
    assert_allclose(f.function(ends), [0, 1, 1], atol=1e-8)
    assert_allclose(f.slope(ends), [1, 0, 0], atol=1e-15)


@pytest.mark.parametrize(
    "J, sigma", [(1e-3, 1e-3), (1 + 1e-6, 1e-6), (2, 0.1), (30, 1), (1e4, 10)]
)
def test_third_function_is_as_accurate(third, J, sigma):
    state = nrlib.solve_stationary(J, sigma, transfer=third)
    expected = by_quadrature(J, sigma, state.second_moment, ALGEBRAIC)
    assert_allclose((state.second_moment, state.entropy_production), expected, 1e-12)


@pytest.mark.parametrize("sigma", [0.01, 0.5, 0.95])
def test_third_function_has_unit_entropy_production_at_onset(third, sigma):
    J = nrlib.critical_coupling(sigma, transfer=third)
    state = nrlib.solve_stationary(J, sigma, transfer=third)
    assert nrlib.critical_coupling(sigma) < J
    assert_allclose(state.entropy_production, 1, rtol=1e-12)
    assert abs(state.lyapunov_exponent) < 1e-8
