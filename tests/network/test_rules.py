"""The run's rules of thumb, each alone, on made-up series."""

import numpy as np
import pytest
from scipy import signal

from nrlib._statistics import independent_samples, standard_error, transient_length
from nrlib.network.growth import scheme_error
from nrlib.network.run import rules
from nrlib.network.stability import outer_eigenvalues

STEPS = np.arange(64)


def noise(columns=1000, correlation=0.0):
    """Autoregressive series of 64 batches, with unit variance."""
    white = np.random.default_rng(0).standard_normal((264, columns))
    return signal.lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], white, 0)[
        200:
    ]


@pytest.mark.parametrize("r", [0, 0.3, 0.6])
def test_the_standard_error_allows_for_correlation(r):
    series = noise(correlation=r)
    exact = np.sqrt(np.sum(r ** np.abs(STEPS - STEPS[:, None]))) / 64
    assert np.median(standard_error(series)) == pytest.approx(exact, rel=0.1)
    assert np.median(independent_samples(series)) == pytest.approx(exact**-2, rel=0.15)


def test_mere_noise_is_rarely_trimmed():
    assert np.mean([transient_length(series) > 0 for series in noise().T]) < 0.01


def test_a_transient_is_trimmed_until_noise_hides_it():
    decay = 100 * np.exp(-STEPS / 4)  # below the noise from batch 19 on
    cuts = np.array([transient_length(decay + series) for series in noise().T])
    assert 17 <= np.median(cuts) <= 26
    assert decay[cuts].max() < 4


def test_a_smooth_decay_ends_only_where_it_is_negligible():
    decay = np.exp(-STEPS / 2)
    assert transient_length(decay) > rules.LATEST_TRANSIENT * 64
    assert 1e-6 < decay[transient_length(decay, negligible=1e-3)] < 1e-3


def test_taking_off():
    assert rules.taking_off(1e-18 * np.exp(STEPS / 20))
    assert not rules.taking_off(np.exp(-STEPS / 20))
    assert not any(rules.taking_off(1 + 0.2 * series) for series in noise().T)


def test_mixing():
    def share(series):
        return np.mean(
            [rules.mixed(one, rules.SAMPLES_FOR_VALUE, 0) for one in series.T]
        )

    assert share(noise()) == 1
    assert share(noise(correlation=0.98)) < 0.1
    assert not rules.mixed(1e-6 * STEPS, 8, negligible=0)
    assert rules.mixed(1e-6 * STEPS, 8, negligible=1e-4)


@pytest.mark.parametrize(
    "period, amplitude, expected",
    [(2, 1, True), (3, 1, True), (4, 1, True), (6, 1, False), (2, 0.1, False)],
)
def test_ringing(period, amplitude, expected):
    rates = np.zeros((32, 5))
    rates[:, 3] = amplitude * np.cos(2 * np.pi * STEPS[:32] / period)
    assert rules.rings(rates, span=2) == expected
    assert rules.rings(7 + rates / 2, span=1) == expected


def test_a_gap_gives_the_bias_of_a_second_order_scheme():
    assert rules.bias_from_gap(-5 * 0.1**2 + 5 * 0.05**2) == pytest.approx(5 * 0.1**2)


@pytest.mark.parametrize("needed", [0.3, 0.1, 0.03, 1e-3, 1e-6])
def test_shortening_ends_at_the_step_that_the_square_law_allows(needed):
    step, trials = 0.1, 1
    while (excess := (step / needed) ** 2) > rules.LARGEST_EXCESS:
        step, trials = rules.shortened(step, excess), trials + 1
    assert rules.shortened(step, excess) == pytest.approx(min(needed, 0.1))
    assert trials <= 2 + max(0, np.log(0.1 / needed) / np.log(5))


def test_a_search_is_hopeless_only_near_the_shortest_step():
    assert rules.hopeless(1e-5, 900, shortest=1e-6)
    assert not rules.hopeless(1e-5, 25, shortest=1e-6)
    assert not rules.hopeless(1e-3, 1e12, shortest=1e-6)
    assert not rules.hopeless(1e-5, np.inf, shortest=1e-6)


def test_noise_lengthens_a_trial_but_cannot_fail_a_step():
    assert rules.trial_is_spent(100, 1000, excess=2)
    assert not rules.trial_is_spent(100, 1000, excess=20)
    assert rules.trial_is_spent(1000, 1000, excess=1e9)
    assert rules.tempered(100, gap=1, stderr=1) == rules.LARGEST_EXCESS
    assert rules.tempered(100, gap=-1, stderr=0.1) == 100


def test_chaos_parts_two_copies_sooner_than_an_error_in_phase():
    def parting(distance):
        ages = STEPS + 1
        paces = np.minimum.accumulate(distance / ages)
        return list(map(rules.parted, distance, ages, paces)).index(True)

    assert parting(0.007 * (STEPS + 1)) == 42  # on passing 0.3
    assert parting(1e-9 * np.exp(STEPS / 2)) < 10
    assert rules.parted(np.nan, 1, 1)


@pytest.mark.parametrize("shortfall", [0.5, 1.2, 3, 1000])
def test_lengthening_overshoots_by_at_most_a_tenth(shortfall):
    length = 1.0
    while (factor := rules.lengthening(np.sqrt(shortfall / length), 1, True)) > 1:
        length *= factor
    assert max(shortfall, 1) <= length <= 1.1 * max(shortfall, 1)
    assert rules.lengthening(0, 1, settled=False) > 1


def test_a_long_look_is_taken_only_where_it_is_cheap():
    small, large = (rules.look_steps(N * N + 100 * N, 0.15) for N in (100, 1000))
    assert 0.15 * small >= 20_000 and large == 0


def test_only_a_large_move_calls_for_a_new_trial():
    assert rules.moved(277, 1.4, tolerance=0.014)
    assert not rules.moved(1.6, 1.4, tolerance=0.014)
    assert not rules.moved(0.004, -0.004, tolerance=0.005)


@pytest.mark.parametrize("rate", [-0.5, -30, 100j, -4 + 8j, 0.5 + 2j])
def test_the_error_of_a_mode_bounds_that_of_the_schemes_own_root(rate):
    dt, w = 0.03 / abs(rate), rate + 1
    e, a = np.exp(-dt), -np.expm1(-dt)
    b = 1 - a / dt
    x, u, before = np.eye(3)
    p = e * x + a * u + b * (u - before)
    roots = np.linalg.eigvals([p + b * (w * p - 2 * u + before), w * p, u])
    error = abs(np.log(np.abs(roots).max()) / dt - np.real(rate))
    assert 0.6 < error / scheme_error(np.array(rate), 1, dt) < 1.05


def test_a_sketch_of_a_spectrum_finds_its_outliers():
    rates = np.r_[np.linspace(-1, 0, 500), -40, 3]
    values, errors = outer_eigenvalues(lambda v: rates * v, len(rates))
    np.testing.assert_allclose(np.sort(values.real)[[0, -1]], [-40, 3])
    assert (np.abs(values[:, None] - rates).min(axis=1) <= errors + 1e-9).all()


def test_an_evident_bias_fails_a_step_only_beyond_the_whole_tolerance():
    assert rules.evident(0.5, allowed=0.25, tolerance=1) == 2
    assert rules.evident(0.9, allowed=0.01, tolerance=1) <= rules.LARGEST_EXCESS
    assert rules.evident(1.1, allowed=0.25, tolerance=1) > rules.LARGEST_EXCESS
