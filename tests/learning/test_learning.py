"""What the default model makes of series with a known answer."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.patterns import CORE, FIRST, LAST, edge_captured, planted
from gansignal import Settings, compute_votes
from gansignal.optimizers import OPTIMIZERS


def votes_on(series, **changes):
    closes = series.closes.iloc[: LAST + 1]
    return compute_votes(closes, Settings(start=closes.index[FIRST], **changes))


def captured(pattern, count, **changes):
    series = [planted(pattern, 500 + seed) for seed in range(count)]
    return np.mean([edge_captured(votes_on(own, **changes)["vote"].to_numpy(), own) for own in series])


def test_it_learns_the_six_patterns():
    found = {pattern: captured(pattern, 6) for pattern in CORE}
    assert min(found["momentum"], found["reversal"], np.mean(list(found.values()))) >= 0.85


@pytest.mark.parametrize(("pattern", "least"), [("fifth lag", 0.85), ("momentum turns to reversal", 0.4)])
def test_it_learns_what_a_plain_veto_and_a_plain_window_miss(pattern, least):
    assert captured(pattern, 4) >= least


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_every_optimizer_learns_at_its_default_rate(optimizer):
    assert captured("momentum", 2, optimizer=optimizer) >= 0.75


def test_on_random_walks_it_is_at_chance_votes_both_ways_and_vetoes():
    walks = [planted("random walk", 500 + seed) for seed in range(40)]
    votes = pd.concat(votes_on(walk, seed=seed) for seed, walk in enumerate(walks))
    sides, moves = (
        np.sign(votes["vote"]),
        np.concatenate([walk.returns[FIRST + 1 : LAST + 2] for walk in walks]),
    )
    assert (sides * moves > 0)[sides != 0].mean() == pytest.approx(0.5, abs=0.015)
    assert abs(sides.mean()) < 0.1
    assert 1 - votes["agrees"].mean() >= 0.1


@pytest.mark.parametrize("seed", [500, 501])
def test_eight_years_without_a_pattern_leave_it_able_to_learn_one(seed):
    series = planted("size", seed, 1100)
    returns = np.concatenate([planted("random walk", seed, 2000).returns, series.returns])
    closes = pd.Series(100 * np.exp(0.005 * returns.cumsum()), pd.bdate_range("2000", periods=len(returns)))
    assert edge_captured(compute_votes(closes)["vote"].to_numpy()[2844:-1], series, first=844) >= 0.85


def test_flat_prices_get_no_vote_and_do_no_harm():
    series = planted("momentum", 7, 780)
    closes = np.concatenate([np.full(340, 100.0), series.closes])
    closes = pd.Series(closes, pd.bdate_range("2010-01-01", periods=len(closes)))
    votes = compute_votes(closes, Settings(start=closes.index[300]))["vote"].to_numpy()
    assert not votes[:40].any()
    assert edge_captured(votes[40 + 520 : -1], series, first=520) >= 0.85
