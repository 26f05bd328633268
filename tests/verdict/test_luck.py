import itertools
import math

import numpy as np
import pytest

from gansignal.verdict import luck
from gansignal.verdict.intervals import standard_error, total_interval
from gansignal.verdict.overfitting import deflated_sharpe, luckiest_sharpe, overfitting_probability


def related(seed, count, correlation, spans=400):
    noise = np.random.default_rng(seed).normal(size=(count + 1, spans))
    return math.sqrt(correlation) * noise[0] + math.sqrt(1 - correlation) * noise[1:]


@pytest.mark.parametrize(("count", "correlation"), [(1, 0), (10, 0), (10, 0.8), (40, 0.5)])
def test_the_p_value_of_the_best_is_that_of_archs_test(count, correlation):
    from arch.bootstrap import SPA

    series = related(count, count, correlation)
    series -= series.mean(axis=1, keepdims=True)
    series /= standard_error(series)[:, None]
    tries = luck.independent_tries(series)
    series[0] += luck.score_needed(0.04, tries) / series.shape[1]
    peer = SPA(np.zeros(series.shape[1]), -series.T, 2, 4000, "circular", studentize=False, seed=0)
    peer.compute()
    assert luck.p_value_of(luck.scores(series).max(), tries) == pytest.approx(
        peer.pvalues["upper"], abs=0.012
    )


def test_copies_count_once_and_unrelated_series_in_full():
    series = related(0, 30, 0, spans=1000)
    assert luck.independent_tries(series) == pytest.approx(30, rel=0.2)
    assert luck.independent_tries(np.tile(series[:1], (30, 1))) == pytest.approx(1, abs=0.2)
    assert luck.independent_tries(np.vstack([series[:1], 0 * series])) == 1
    assert luck.p_value_of(1.959964, 1) == pytest.approx(0.025)
    assert luck.p_value_of(luck.score_needed(0.1, 1e6), 1e6) == pytest.approx(0.1)


def test_small_wins_and_rare_losses_do_not_lift_the_score():
    fair_bets = np.where(np.random.default_rng(0).random((4000, 255)) < 0.04, -24.0, 1.0)
    needed = luck.score_needed(luck.YES_LEVEL, 1)
    assert np.mean(fair_bets.sum(axis=1) / standard_error(fair_bets) > needed) > 0.05
    assert np.mean(luck.scores(fair_bets) > needed) < 0.03


def test_a_returns_interval_covers_the_truth_19_times_in_20():
    years = np.random.default_rng(0).standard_t(5, (3000, 255)) / 200
    assert np.mean([total_interval(year).excludes_zero for year in years]) == pytest.approx(0.05, abs=0.012)
    assert total_interval(years[0] + 0.01).excludes_zero


@pytest.mark.parametrize(
    ("trials", "skew", "kurtosis", "expected"),
    [(100, -3, 10, 0.9004), (46, -3, 10, 0.9505), (88, 0, 3, 0.9505)],
)
def test_the_published_deflated_sharpe_ratios(trials, skew, kurtosis, expected):
    threshold = luckiest_sharpe(trials, 0.5 / 250)
    deflated = deflated_sharpe(2.5 / math.sqrt(250), threshold, 1250, skew, kurtosis)
    assert deflated == pytest.approx(expected, abs=5e-5)
    assert luckiest_sharpe(100, 0.5 / 250) == pytest.approx(0.1132, abs=5e-5)


@pytest.mark.parametrize("trials", [2, 3, 4, 7])
def test_noise_overfits_half_the_time_with_any_number_of_trials(trials):
    noise = np.random.default_rng(trials).normal(size=(1000, trials, 24))
    assert np.mean([overfitting_probability(returns, 6) for returns in noise]) == pytest.approx(0.5, abs=0.03)


def test_the_probability_of_overfitting_by_hand():
    assert overfitting_probability(np.array([[2, 1], [1, 2]]).T, 2) == 1
    assert overfitting_probability(np.array([[2, 1], [2, 1]]).T, 2) == 0
    noise = np.random.default_rng(0).normal(size=(7, 24))
    assert overfitting_probability(np.tile(noise[0], (5, 1))) == 0.5

    blocks, overfitted = noise.reshape(7, 8, 3).sum(axis=2), []
    for half in itertools.combinations(range(8), 4):
        inside, outside = blocks[:, half].sum(axis=1), np.delete(blocks, half, axis=1).sum(axis=1)
        rank = sorted(outside).index(outside[inside.argmax()]) + 1
        overfitted.append(1 if rank < 4 else 0.5 if rank == 4 else 0)
    assert overfitting_probability(noise, 8) == np.mean(overfitted)
