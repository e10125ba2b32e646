"""The plain stepper against NumPy, and the fused one against the plain one."""

import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from exact_networks import (
    PHI,
    jacobian,
    plain_steps,
)
from scipy import sparse, stats

import nrlib
from nrlib._transfer import TRANSFERS, Sigmoid
from nrlib.network.inputs import make_model
from nrlib.network.steppers import FusedStepper, PlainStepper, fastest
from nrlib.network.steppers.fused import team
from nrlib.network.steppers.refined import RefinedStepper

both = pytest.mark.parametrize("kind", [PlainStepper, FusedStepper])


def start(W, sigma, dt, x0=None, rtol=0.01, kind=FusedStepper, tangent=False, **model):
    x0 = np.linspace(0, 1, W.shape[0]) if x0 is None else np.full(W.shape[0], x0)
    model = make_model(W, sigma, **model, noiseless=True)
    options = {"rtol": rtol} if kind is FusedStepper else {}
    run = kind(model, x0, np.random.default_rng(0), tangent, **options)
    run.set_step(dt)
    return run


def noise(N, steps, dt, tau=1.0, kind=FusedStepper):
    """The kicks at unit sigma, read off an unconnected network with the same seed."""
    free = start(sparse.csr_array((N, N)), 1.0, dt, 0.0, kind=kind, tau=tau)
    x = free.advance(1, steps).x
    return x - np.exp(-dt / tau) * np.vstack([np.zeros(N), x[:-1]])


def plain_twin(fused):
    """A plain stepper with the state and the future noise of a fused one."""
    plain = PlainStepper(fused.model, fused.x0, np.random.default_rng(0), fused.tangent)
    plain.set_step(fused.dt)
    plain._state = fused._state.copy()
    free = start(sparse.csr_array(fused.model.W.shape), 2**0.5, 50.0, 0.0)
    plain.normals = lambda count: free.advance(1, count).x
    return plain


def uneven(N, form, transfer):
    rng = np.random.default_rng(N)
    bias, tau = rng.normal(0, 0.5, N), 10 ** rng.uniform(-0.5, 1.5, N)
    return {"form": form, "transfer": transfer, "bias": bias, "tau": tau, "gain": -0.9}


def couplings(kind, N):
    rng = np.random.default_rng(N)
    W = rng.standard_normal((N, N)) / np.sqrt(N)
    if kind == "offset":  # settles far from zero
        return 0.6 * W + 1.5 / N
    if kind == "binary":
        return 0.9 * np.sign(W) / np.sqrt(N)
    if kind == "two sizes":  # equal weights round alike, so their errors add up
        return np.sign(W) * rng.choice([0.37, 1.0], W.shape) / np.sqrt(N)
    if kind == "wide":
        W *= 10 ** rng.uniform(-8, 0, W.shape)
        return 0.7 * W / np.sqrt((W**2).sum() / N)
    if kind == "faint drive":  # two neurons oscillate and barely touch the rest
        W *= 0.6
        W[:2], W[:, :2] = 0, W[:, :2] * 1e-6
        W[:2, :2] = [[2, -2], [2, 2]]
        return W
    return 0.8 * W


def compare(W, sigma, rtol, steps=900, dt=0.1, **model):
    """Return each neuron's s from the two steppers, and the fused one's storage."""
    fused, shares = start(W, sigma, dt, rtol=rtol, **model), []
    for run in plain_twin(fused), fused:
        for _ in range(6):
            run.advance(steps // 9)
        m = run.advance(steps // 3)
        shares.append((m.force_square + m.x_force - (m.x + m.force) * m.force)[0])
    return *shares[::-1], fused.storage


@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("transfer", PHI)
@pytest.mark.parametrize("N", [7, 43])
def test_the_plain_stepper_follows_its_three_lines(N, transfer, form):
    W, model = couplings("gaussian", N), uneven(N, form, transfer)
    run = start(W, 0.3, 0.1, kind=PlainStepper, **model)
    kicks = 0.3 * noise(N, 50, 0.1, model["tau"], PlainStepper)
    x, u = plain_steps(W, run.x0, kicks, 0.1, **model)
    force, means = (u - x) / model["tau"], run.advance(25, 2)
    expected = {
        "x": x,
        "square": x**2,
        "force": force,
        "force_square": force**2,
        "x_force": x * force,
        "rise": np.diff(x, axis=0, prepend=[run.x0]) / 0.1,
        "square_rise": np.diff(x**2, axis=0, prepend=[run.x0**2]) / 0.2,
    }
    for name, values in expected.items():
        batches = values.reshape(2, 25, N).mean(axis=1)
        np.testing.assert_allclose(getattr(means, name), batches, 1e-13, 1e-14)
    assert run.time == pytest.approx(5)


@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("transfer", PHI)
def test_the_models_tangent_and_divergence_are_those_of_its_drift(transfer, form):
    W, options = couplings("gaussian", 9), uneven(9, form, transfer)
    model, (x, v) = make_model(W, 1, **options), np.random.default_rng(0).random((2, 9))
    exact, slope = jacobian(W, x, **options), model.respond(x).slope
    np.testing.assert_allclose(model.tangent(slope, v), exact @ v, atol=1e-8)
    np.testing.assert_allclose(model.divergence(slope), exact.diagonal(), atol=1e-8)


@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("transfer", ["relu", "softplus", "logistic"])
@pytest.mark.parametrize("sigma", [1e-6, 0.3])
@pytest.mark.parametrize("rtol", [0.005, 0.001])
def test_precision_in_other_models(form, transfer, sigma, rtol):
    model = {"form": form, "transfer": transfer, "bias": np.linspace(-1, 3, 101)}
    ours, plain, _ = compare(couplings("gaussian", 101), sigma, rtol, **model)
    assert ours.mean() == pytest.approx(plain.mean(), rel=rtol / 10, abs=0)


@pytest.mark.parametrize("rtol", [0.005, 0.001])
@pytest.mark.parametrize("sigma", [1e-6, 0.01, 10])
@pytest.mark.parametrize("N", [2, 37, 203])
@pytest.mark.parametrize(
    "kind", ["gaussian", "offset", "binary", "two sizes", "wide", "faint drive"]
)
def test_precision_moves_s_by_under_a_tenth_of_rtol(kind, N, sigma, rtol):
    ours, plain, _ = compare(couplings(kind, N), sigma, rtol)
    assert ours.mean() == pytest.approx(plain.mean(), rel=rtol / 10, abs=0)


@pytest.mark.parametrize("kind, sigma", [("offset", 1e-6), ("gaussian", 10)])
def test_precision_in_a_large_network(kind, sigma):
    ours, plain, storage = compare(couplings(kind, 4001), sigma, 0.005, 270, dt=0.4)
    assert storage == "int16"
    assert ours.mean() == pytest.approx(plain.mean(), rel=5e-4, abs=0)


def test_quiet_neurons_keep_their_share_beside_loud_ones():
    ours, plain, _ = compare(couplings("faint drive", 101), 1e-6, 0.01)
    assert plain[:2].min() > 1e9 * np.abs(plain[2:]).max()
    np.testing.assert_allclose(ours[2:], plain[2:], atol=1e-3 * plain[2:].mean())


@pytest.mark.parametrize(
    "kind, N, rtol, storage",
    [
        ("gaussian", 20, 0.01, "float64"),
        ("gaussian", 101, 0.01, "int16"),
        ("gaussian", 101, 0.001, "float32"),
        ("wide", 101, 0.01, "float32"),
    ],
)
@pytest.mark.parametrize("form", ["rate", "current"])
@pytest.mark.parametrize("transfer", PHI)
def test_the_fused_stepper_follows_the_plain_one(
    kind, N, rtol, storage, transfer, form
):
    model = uneven(N, form, transfer) | ({"tau": 0.7} if storage == "int16" else {})
    fused = start(couplings(kind, N), 0.3, 0.1, rtol=rtol, tangent=True, **model)
    plain, ours = plain_twin(fused).advance(5, 10), fused.advance(5, 10)
    assert fused.storage == storage
    accuracy = {"float64": 1e-7, "float32": 1e-5, "int16": 2e-3}[storage]
    for name, values in vars(plain).items():
        scale = accuracy * np.abs(values).max(initial=1)
        if transfer == "relu" and storage == "int16" and name in ("slope", "growth"):
            # Rounding may put a neuron on the other side of its kink for one step.
            assert np.abs(getattr(ours, name) - values).mean() < scale
        else:
            np.testing.assert_allclose(
                getattr(ours, name), values, 0, scale, True, name
            )


@both
@pytest.mark.parametrize("form", ["rate", "current"])
def test_leaps_are_counted(kind, form):
    """A long step makes this neuron cross the whole range of f on every step."""
    run = start(np.array([[-1e3]]), 0, 50.0, 1.0, kind=kind, tangent=True, form=form)
    run._state[:, 1] = 0
    assert run.advance(10, 2).leaps[1, 0] == pytest.approx(1 / 50)


@both
def test_a_twin_at_half_the_step_has_the_same_noise(kind):
    coarse = start(np.zeros((5, 5)), 1.0, 0.2, kind=kind, tau=[0.1, 0.5, 1, 2, 9])
    fine = coarse.twin(0.1)
    np.testing.assert_allclose(
        coarse.advance(1, 31, substeps=2).x, fine.advance(2, 31, every=2).x, atol=1e-14
    )


def test_a_refined_step_keeps_its_noise_and_fills_it_in():
    tau = np.repeat([0.05, 3.0], 500)
    usual = start(
        sparse.csr_array((1000,) * 2), 1, 0.2, 0.0, kind=PlainStepper, tau=tau
    )
    refined = RefinedStepper(usual, 4)
    x = np.vstack([refined.advance(1, count).x for count in (1, 6, 393)])
    np.testing.assert_allclose(x[3::4], usual.advance(1, 100).x, atol=1e-13)
    kicks = x[1:] - np.exp(-0.05 / tau) * x[:-1]
    z = kicks / np.sqrt(-np.expm1(-0.1 / tau) * tau / 2)
    assert abs(z.var() - 1) < 5 * np.sqrt(2 / z.size)
    assert abs(np.mean(z[1:] * z[:-1])) < 5 / np.sqrt(z.size)


@pytest.mark.parametrize("tangent", [False, True])
def test_a_hidden_chain_is_not_rounded(tangent):
    Q = np.linalg.qr(np.random.default_rng(0).standard_normal((100, 100)))[0]
    hidden, random = (
        30 * Q[:, :50] @ Q[:, 50:].T,
        nrlib.random_couplings(100, 30, rng=0),
    )
    for W, storage in (hidden, "float64"), (random, "int16"):
        rng = np.random.default_rng(0)
        run = fastest(make_model(W, 1), np.zeros(100), rng, tangent=tangent)
        assert run.storage == storage


def test_integer_products_cannot_overflow():
    """The worst case: a state parallel to the rows of W."""
    N = 3001
    signs = np.random.default_rng(0).choice([-1.0, 1.0], N)
    W = np.outer(signs, signs) / (2 * N)
    run = start(W, 1e-9, 0.1, x0=1e6 * signs, transfer="linear")
    plain, _ = plain_steps(W, 1e6 * signs, np.zeros(10), 0.1, transfer="linear")
    assert run.storage == "int16"
    np.testing.assert_allclose(run.advance(1, 10).x, plain, rtol=1e-3)


@both
@pytest.mark.parametrize("transfer", PHI)
def test_tabulated_transfer_function_and_slope(kind, transfer):
    sizes = np.r_[np.linspace(1e-3, 12, 10001), np.geomspace(1e-12, 1e9, 500)]
    h = np.r_[sizes, -sizes]
    W = sparse.csr_array((len(h),) * 2)
    means = start(W, 0, 1e-300, 0.0, kind=kind, transfer=transfer, bias=h).advance(1)
    u, phi = (means.x + means.force)[0], PHI[transfer]
    # Odd functions keep their digits near 0, where a quiet network lives.
    rtol, atol = (2e-14, 1e-15) if kind is PlainStepper else (1e-7, 1e-10)
    np.testing.assert_allclose(u, phi(h), rtol, atol if phi(0.0) else 1e-100)
    usual = (np.abs(h) > 1e-4) & (np.abs(h) < 100)
    slope = (phi(h + 1e-5) - phi(h - 1e-5)) / 2e-5
    np.testing.assert_allclose(means.slope[0, usual], slope[usual], rtol=0, atol=3e-7)


@both
@pytest.mark.parametrize("transfer", ["tanh", "relu"])
def test_noisy_paths_converge_at_first_order(transfer, kind):
    """Steps of several lengths share one Brownian path."""
    W, finest = couplings("gaussian", 30), 0.001

    def path(substeps):
        run = start(W, 0.5, finest * substeps, kind=kind, transfer=transfer)
        steps = 64 // substeps
        return run.advance(steps, 2000, substeps=substeps, every=steps).x

    errors = [np.std(path(m) - path(1)) for m in (8, 16, 32)]
    assert 0.9 < np.polyfit(np.log([8, 16, 32]), np.log(errors), 1)[0] < 1.1


@pytest.fixture(scope="module")
def normals():
    return noise(1001, 8000, 50.0) * np.sqrt(2)


def test_noise_is_normal_far_into_its_tails(normals):
    edges = np.r_[-np.inf, np.linspace(-4.5, 4.5, 181), np.inf]
    counts = np.histogram(normals, edges)[0]
    expected = normals.size * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(counts, expected).pvalue > 1e-5
    for limit in 3, 4, 4.5:
        beyond = int((np.abs(normals) > limit).sum())
        chance = 2 * stats.norm.sf(limit)
        assert stats.binomtest(beyond, normals.size, chance).pvalue > 1e-5
    assert abs(normals.var() - 1) < 5 * np.sqrt(2 / normals.size)


@pytest.mark.parametrize("power", [1, 2])
def test_noise_is_independent_over_time_and_neurons(normals, power):
    z = stats.zscore(normals**power, axis=None)
    for lag in 1, 2, 3, 16, 17:
        for pair in z[lag:] * z[:-lag], z[:, lag:] * z[:, :-lag]:
            assert abs(pair.mean()) < 5 / np.sqrt(pair.size)
    pairs = np.corrcoef(z.T)[np.triu_indices(z.shape[1], 1)] * np.sqrt(len(z))
    assert abs(pairs.var() - 1) < 5 * np.sqrt(2 / pairs.size) + 2 / len(z)


many_threads = pytest.mark.skipif(team.thread_limit() < 2, reason="only one thread")


@many_threads
@pytest.mark.parametrize("storage", ["int16", "float32", "sparse"])
def test_the_thread_count_does_not_change_a_result(storage):
    W = nrlib.random_couplings(403, 3.0, sparse=storage == "sparse", rng=0)
    rtol, results, threads = (
        0.001 if storage == "float32" else 0.01,
        [],
        numba.get_num_threads(),
    )
    try:
        for count in 1, threads:
            numba.set_num_threads(count)
            options = {"duration": 100, "rng": 1, "warn": False}
            shares = nrlib.measure(W, 0.1, rtol=rtol, **options).by_neuron.mean
            end = nrlib.simulate(W, 0.1, 20, rng=1).final_state
            results.append(
                np.r_[
                    shares, end, nrlib.measure_lyapunov(W, 0.1, dt=0.1, **options).mean
                ]
            )
    finally:
        numba.set_num_threads(threads)
    np.testing.assert_array_equal(*results)


def test_threads_that_give_up_waiting_change_nothing(monkeypatch):
    """Far more threads than cores stand in for a busy machine."""
    W, paths = nrlib.random_couplings(1200, 3.0, rng=0), []
    for threads in 1, 9:
        monkeypatch.setattr(team, "thread_limit", lambda threads=threads: threads)
        paths.append(start(W, 0.1, 0.1).advance(300, 3).x)
    np.testing.assert_array_equal(*paths)


@pytest.mark.parametrize("variable", ["NUMBA_NUM_THREADS", "OMP_NUM_THREADS"])
def test_thread_limits_are_obeyed(variable):
    script = """
import threading, nrlib
threading.Thread.start = None  # starting any thread fails
nrlib.measure(nrlib.random_couplings(600, 0.5, rng=0), 0.1, rng=0)
"""
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {variable: "1"}, check=True
    )


def test_the_same_source_serves_a_generic_processor():
    chosen = "follows_the_plain or noise_is_normal or tabulated or overflow"
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", chosen]
    subprocess.run(command, env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True)


def test_a_new_transfer_function_needs_only_its_definition(monkeypatch):
    def softsign(h):
        return h / np.sqrt(1 + h**2)

    def slope(h):
        return (1 + h**2) ** -1.5

    monkeypatch.setitem(
        TRANSFERS, "soft", Sigmoid(softsign, slope, lambda h: 1 - slope(h))
    )
    monkeypatch.setitem(PHI, "soft", softsign)
    W = 5 * couplings("gaussian", 20)
    run = start(W, 0.3, 0.1, transfer="soft")
    plain, _ = plain_steps(W, run.x0, 0.3 * noise(20, 50, 0.1), 0.1, transfer="soft")
    np.testing.assert_allclose(run.advance(1, 50).x, plain, rtol=0, atol=1e-8)
