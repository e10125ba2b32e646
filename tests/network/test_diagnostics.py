"""The run's diagnostics, each alone, on made-up chains."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from nrlib._statistics import independent_samples, standard_error
from nrlib.network.inputs import make_model
from nrlib.network.model.stability import outer_eigenvalues
from nrlib.network.observables.modes import scheme_error
from nrlib.network.run import diagnostics, trial

STEPS = np.arange(64)


def noise(*shape, correlation=0.0, seed=0):
    """Autoregressive series of 64 batches, with unit variance."""
    white = np.random.default_rng(seed).standard_normal((464, *shape))
    kick = np.sqrt(1 - correlation**2)
    return signal.lfilter([kick], [1, -correlation], white, 0)[400:]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([2, 4, 8]), st.floats(0, 0.95))
def test_rhat_and_the_effective_size_are_those_of_arviz(seed, chains, r):
    values = noise(chains, correlation=r, seed=seed)
    theirs = array_stats.rhat(values.T, method="split")
    assert diagnostics.rhat(values) == pytest.approx(theirs, rel=1e-12)
    # Ours takes no credit for anticorrelation, and ArviZ adds half of one more pair.
    theirs = min(array_stats.ess(values.T, method="mean"), values.size)
    assert diagnostics.effective_size(values) == pytest.approx(theirs, rel=0.15)


@pytest.mark.parametrize("r", [0, 0.3, 0.6])
def test_the_standard_error_of_one_series_allows_for_correlation(r):
    series = noise(1000, correlation=r)
    exact = np.sqrt(np.sum(r ** np.abs(STEPS - STEPS[:, None]))) / 64
    assert np.median(standard_error(series)) == pytest.approx(exact, rel=0.1)
    assert np.median(independent_samples(series)) == pytest.approx(exact**-2, rel=0.15)


@pytest.mark.parametrize("chains", [1, 2, 4, 8])
@pytest.mark.parametrize("r", [0, 0.5, 0.7])
def test_two_errors_cover_the_mean_of_chains_that_have_mixed(chains, r):
    values = noise(chains, 4000, correlation=r)
    mixed = (diagnostics.rhat(values) <= diagnostics.LARGEST_RHAT) & (
        diagnostics.effective_size(values) >= diagnostics.SAMPLES_A_CHAIN * chains
    )
    assert mixed.mean() > 0.5
    for error in diagnostics.error_of_mean, diagnostics.error_from_scatter:
        covered = np.abs(values.mean(axis=(0, 1))) < 2 * error(values)
        assert (0.9 if chains > 1 else 0.87) < covered[mixed].mean() < 0.975


def test_the_scatter_between_chains_needs_no_mixing():
    values = noise(8, 4000, correlation=0.99)
    covered = np.abs(values.mean(axis=(0, 1))) < 2 * diagnostics.error_from_scatter(
        values
    )
    assert np.mean(diagnostics.rhat(values) > diagnostics.LARGEST_RHAT) > 0.99
    assert covered.mean() == pytest.approx(0.954, abs=0.01)


def test_chains_that_move_together_count_as_one():
    errors = diagnostics.error_of_mean(noise(1, 1000).repeat(8, axis=1))
    assert np.median(errors) == pytest.approx(1 / 8, rel=0.1)


def test_a_drift_and_a_second_attractor_are_both_a_disagreement():
    quiet = noise(8, 200)
    assert diagnostics.rhat(quiet).max() < 1.03
    for fault in STEPS[:, None, None] / 20, 3.0 * (np.arange(8) == 5)[:, None]:
        assert diagnostics.rhat(quiet + fault).min() > diagnostics.LARGEST_RHAT
    assert diagnostics.rhat(1e-6 * STEPS[:, None], negligible=1e-3) < 1.001


def cuts(values, **options):
    return np.array(
        [diagnostics.transient_length(v[:, None], **options) for v in values.T]
    )


def test_mere_noise_and_rare_events_are_not_trimmed():
    assert np.mean(cuts(noise(1000)) > 0) < 0.01
    assert np.mean(cuts(noise(1000) + 100 * (STEPS == 9)[:, None]) > 0) < 0.02


def test_a_transient_is_trimmed_until_noise_hides_it():
    decay = 100 * np.exp(-STEPS / 4)  # below the noise from batch 19 on
    found = cuts(decay[:, None] + noise(1000))
    assert 17 <= np.median(found) <= 26
    assert decay[found].max() < 4


def test_a_smooth_decay_ends_only_where_it_is_negligible():
    decay = np.exp(-STEPS / 2)[:, None]
    assert cuts(decay) > 48
    assert 1e-6 < decay[cuts(decay, negligible=1e-3)] < 1e-3


@pytest.mark.parametrize("chains, memory", [(1, 0), (8, 0), (8, 3)])
def test_a_weighted_mean_and_its_error(chains, memory):
    """With a memory, all windows of one chain share most of their noise."""
    rng, mean = np.random.default_rng(0), trial.WeightedMean()
    shared = 3 + memory * rng.standard_normal((chains, 5000))
    for weight in 1.3 ** np.arange(12):
        mean.add(shared + rng.standard_normal(shared.shape), weight)
    found = mean.estimate
    assert found.mean.mean() == pytest.approx(shared.mean(), abs=0.02)
    assert np.sqrt(np.mean(found.stderr**2)) == pytest.approx(found.mean.std(), rel=0.1)


@pytest.mark.parametrize("needed", [0.3, 0.1, 0.03, 1e-3, 1e-6])
def test_shortening_ends_at_the_step_that_the_square_law_allows(needed):
    step, trials = 0.1, 1
    while (excess := (step / needed) ** 2) > trial.LARGEST_EXCESS:
        step, trials = trial.shortened(step, excess), trials + 1
    assert trial.shortened(step, excess) == pytest.approx(min(needed, 0.1))
    assert trials <= 2 + max(0, np.log(0.1 / needed) / np.log(5))


@pytest.mark.parametrize("rate", [-0.5, -30, 100j, -4 + 8j, 0.5 + 2j])
def test_the_error_of_a_mode_bounds_that_of_the_schemes_own_root(rate):
    dt, w = 0.03 / abs(rate), rate + 1
    e, a = np.exp(-dt), -np.expm1(-dt)
    b = 1 - a / dt
    x, u, before = np.eye(3)
    p = e * x + a * u + b * (u - before)
    roots = np.linalg.eigvals([p + b * (w * p - 2 * u + before), w * p, u])
    error = abs(np.log(np.abs(roots).max()) / dt - np.real(rate))
    assert (
        0.6 < error / scheme_error(make_model([[0]], 1), np.array([rate]), dt)[0] < 1.05
    )


def test_a_sketch_of_a_spectrum_finds_its_outliers():
    rates = np.r_[np.linspace(-1, 0, 500), -40, 3]
    values, errors = outer_eigenvalues(lambda v: rates * v, len(rates))
    np.testing.assert_allclose(np.sort(values.real)[[0, -1]], [-40, 3])
    assert (np.abs(values[:, None] - rates).min(axis=1) <= errors + 1e-9).all()
