"""Matrices as users hold them, and bad input."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import nrlib

NAMES = ["AVA", "AVB", "RIM"]
COUNTS = np.array([[0, 0, 1], [2, 0, 0], [0, 0, 0]])
CALLS = {
    "simulate": lambda W, s: nrlib.simulate(W, s, 2, rng=0).states,
    "measure": lambda W, s: nrlib.measure(W, s, duration=300, rng=0).by_neuron.mean,
    "lyapunov": lambda W, s: (
        nrlib.measure_lyapunov(W, s, duration=50, rng=0, warn=False).mean
    ),
    "linear": lambda W, s: nrlib.solve_linear(W, s).by_neuron,
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def frame(rows=NAMES, columns=NAMES, values=COUNTS):
    return pd.DataFrame(values, rows, columns)


@every_call
@pytest.mark.parametrize(
    "W",
    [
        COUNTS.tolist(),
        *(COUNTS.astype(t) for t in ("u1", "i8", "f2", "f4", ">f8", "g", object)),
        np.asfortranarray(COUNTS),
        np.repeat(COUNTS, 2, axis=1)[:, ::2],
        sparse.csc_array(COUNTS),
        sparse.coo_matrix(COUNTS),
        sparse.lil_array(COUNTS),
        frame()[NAMES[::-1]],
        frame().astype("Int64"),
        frame().astype(str),
        frame().astype(pd.SparseDtype(int, 0)),
    ],
)
def test_every_form_of_a_matrix_gives_one_result(call, W):
    np.testing.assert_array_equal(call(W, 0.1), call(COUNTS.astype(float), 0.1))


@pytest.mark.parametrize("form", [np.float32, np.asfortranarray, pd.DataFrame])
def test_forms_of_a_large_matrix_which_is_left_alone(form):
    W = (nrlib.random_couplings(70, 0.5, rng=0) + 0.1 * np.eye(70)).astype(np.float32)
    given, plain = form(W.copy()), W.astype(float)
    for call in CALLS.values():
        np.testing.assert_array_equal(call(given, 0.1), call(plain, 0.1))
    np.testing.assert_array_equal(given, W)


def test_a_sparse_matrix_with_repeats_is_summed_and_left_alone():
    W = sparse.csr_array(([0.5, 0.25, 0.25, 0.1], [1, 0, 1, 1], [0, 3, 4]))
    for call in CALLS.values():
        np.testing.assert_allclose(call(W, 0.1), call([[0.25, 0.75], [0, 0.1]], 0.1))
    assert W.indices.tolist() == [1, 0, 1, 1]


def test_large_counts_do_not_overflow():
    repeats = sparse.coo_array((np.full(3, 100, np.int8), ([1] * 3, [0] * 3)), (2, 2))
    wide = np.array([[0, 0], [2**31 - 1, 0]], np.int32)
    for W, weight in (repeats, 300), (wide, 2.0**31 - 1):
        assert nrlib.solve_linear(W, 1).by_neuron[1] == pytest.approx(weight**2 / 2)
    s = nrlib.measure(repeats, 1, transfer="linear", rng=0).entropy_production
    assert abs(s.mean - 300**2 / 4) < 5 * s.stderr < s.mean / 15


def test_labels_come_back_and_order_the_noise():
    sigma = pd.Series([0.3, 0.2, 0.1], NAMES[::-1])
    plain = nrlib.solve_linear(COUNTS, [0.1, 0.2, 0.3])
    state = nrlib.solve_linear(frame()[NAMES[::-1]], sigma)
    pd.testing.assert_series_equal(state.by_neuron, pd.Series(plain.by_neuron, NAMES))
    pd.testing.assert_frame_equal(state.covariance, frame(values=plain.covariance))
    shares = nrlib.measure(frame(), sigma, rng=0).by_neuron
    assert list(shares.mean.index) == list(shares.stderr.index) == NAMES


@every_call
@pytest.mark.parametrize(
    "W, sigma, message",
    [
        (np.zeros((2, 3)), 0.1, r"W must be a square.*\(2, 3\)"),
        (np.zeros(3), 0.1, "W must be a square"),
        (np.zeros((0, 0)), 0.1, "W must be a square"),
        ([[0, 1], [1]], 0.1, "W must hold real"),
        ([[0, np.nan], [0, 0]], 0.1, "W must not be NaN"),
        (np.diag([0, np.nan]), 0.1, "W must be finite"),
        (sparse.csr_array([[np.inf]]), 0.1, "W must be finite"),
        (np.eye(2) * 1j, 0.1, "W must hold real"),
        (np.ma.masked_equal(np.eye(2), 1), 0.1, "W has masked"),
        (frame(columns=["AVA", "AVB", "Rim"]), 0.1, "'Rim'.*'RIM'"),
        (frame()[NAMES[:2]], 0.1, "only the rows of W have 'RIM'"),
        (frame(rows=["AVA", "AVA", "RIM"]), 0.1, "repeat the labels 'AVA'"),
        (frame(columns=["AVA", None, "RIM"]), 0.1, "lack a label at position 1"),
        (frame().replace(2, np.nan), 0.1, r"empty.*\('AVB', 'AVA'\)"),
        (frame().astype("Int64").replace(2, pd.NA), 0.1, r"empty.*\('AVB', 'AVA'\)"),
        (frame().astype(str).replace("2", " "), 0.1, r"empty.*\('AVB', 'AVA'\)"),
        (frame(), pd.Series(0.1, ["AVA", "AVB", "X"]), "sigma have 'X'"),
        (COUNTS, -0.1, "sigma must not be negative"),
        (COUNTS, np.nan, "sigma must not be NaN"),
        (COUNTS, np.inf, "sigma must be finite"),
        (COUNTS, 1e-20, "sigma must be at least"),
        (COUNTS, [0.1, 0.2], "sigma must be one number or 3"),
    ],
)
def test_bad_networks_are_refused_by_name(call, W, sigma, message):
    with pytest.raises(ValueError, match=message):
        call(W, sigma)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: nrlib.measure(COUNTS, 0), "sigma must be at least"),
        (lambda: nrlib.measure(COUNTS, 1, rtol=-1), "rtol"),
        (lambda: nrlib.measure(COUNTS, 1, rtol=0, atol=0), "rtol and atol"),
        (lambda: nrlib.measure(COUNTS, 1, duration=np.nan), "duration"),
        (lambda: nrlib.measure(COUNTS, 1, duration=1, dt=0.1), "duration must cover"),
        (lambda: nrlib.measure(COUNTS, 1, dt=0), "dt"),
        (lambda: nrlib.measure(COUNTS, 1, x0=[1, 2]), "x0"),
        (lambda: nrlib.measure(COUNTS, 1, transfer="sine"), "transfer"),
        (lambda: nrlib.measure(COUNTS, 1, rng=-1), "rng"),
        (lambda: nrlib.measure_lyapunov(COUNTS, 1, duration=-1), "duration"),
        (lambda: nrlib.simulate(COUNTS, 1, -1), "duration"),
        (lambda: nrlib.simulate(COUNTS, 1, 1e12), "duration.*GiB"),
        (lambda: nrlib.simulate(COUNTS, 1, 1, dt=0.1, interval=0.25), "interval"),
        (lambda: nrlib.solve_linear(sparse.csr_array((10**5,) * 2), 1), "W.*GiB"),
        (lambda: nrlib.random_couplings(10**6, 1), "N = 1000000.*GiB"),
        (lambda: nrlib.random_couplings(10**6, 1, sparse=True), "density.*GiB"),
        (lambda: nrlib.random_couplings(2.5, 1), "N must be a whole"),
        (lambda: nrlib.random_couplings(5, -1), "J"),
        (lambda: nrlib.random_couplings(5, 1, reciprocity=1.1), "reciprocity"),
        (lambda: nrlib.random_couplings(5, 1, density=0), "density"),
        (lambda: nrlib.random_couplings(5, 1, distribution="t"), "distribution"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_unstable_linear_networks_are_refused_with_their_eigenvalue():
    W = [[1.5, -2], [2, 1.5]]
    large = nrlib.random_couplings(3000, 0.5, density=0.01, sparse=True, rng=0)
    for call in (
        lambda: nrlib.solve_linear(W, 1),
        lambda: nrlib.measure(W, 1, transfer="linear"),
        lambda: nrlib.simulate(W, 1, 1, transfer="linear"),
        lambda: nrlib.measure_lyapunov(W, 1, transfer="linear"),
        lambda: nrlib.measure(sparse.block_diag([large, W]), 1, transfer="linear"),
    ):
        with pytest.raises(ValueError, match=r"unstable.*1\.5[+-]2j"):
            call()
    assert nrlib.measure(large, 1, transfer="linear", rng=0).converged


def test_results_are_frozen_readable_and_leave_global_state_alone():
    before = np.random.get_bit_generator().state["state"]
    result = nrlib.measure(COUNTS, 0.1)
    np.testing.assert_equal(np.random.get_bit_generator().state["state"], before)
    assert "sigma=0.1" in repr(result) and "±" in repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.dt = 1
    with pytest.raises(ValueError, match="read-only"):
        result.by_neuron.mean[0] = 1
