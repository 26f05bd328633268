"""What the default model makes of series with a known answer."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.casting import cast, market_from
from benchmarks.patterns import CORE, FIRST, LAST, after_noise, edge_captured, expected_sharpe, planted
from gansignal import Settings, compute_votes
from gansignal.optimizers import OPTIMIZERS


def votes_on(series, **changes):
    closes = series.closes.iloc[: LAST + 1]
    return compute_votes(closes, Settings(start=closes.index[FIRST], **changes))


def captured(pattern, count, **changes):
    series = [planted(pattern, 500 + seed) for seed in range(count)]
    return np.mean([edge_captured(votes_on(each, **changes)["vote"].to_numpy(), each) for each in series])


def test_it_learns_the_six_patterns():
    means = {pattern: captured(pattern, 6) for pattern in CORE}
    assert min(means["momentum"], means["reversal"], np.mean(list(means.values()))) >= 0.85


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


def test_twenty_years_without_a_pattern_leave_both_networks_able_to_learn_one():
    series = after_noise("size", 500, 5200)
    runs = cast(market_from(series.closes, 0), {seed: {"seed": seed} for seed in range(8)})
    for votes in runs.values():
        favoured = np.sign(votes.forecast) * (votes.columns["discriminator"] - 0.5)
        assert edge_captured(votes.forecast[6044:-1], series, first=6044) >= 0.85
        assert edge_captured(favoured[6044:-1], series, first=6044) >= 0.85


def test_a_discriminator_that_fades_in_its_first_weeks_is_rescued():
    market = market_from(planted("random walk", 508).closes, FIRST)

    def deaf(**changes):
        runs = cast(market, {seed: changes | {"seed": seed} for seed in range(16)})
        return sum(votes.flags["deaf_discriminator"] for votes in runs.values())

    assert deaf(renew_every=0) > 0
    assert deaf() == 0


@pytest.mark.parametrize(
    ("pattern", "share"), [("slow trend", 0.9), ("weak lag", 0.9), ("lag gated by the trend", 2)]
)
def test_on_trends_it_keeps_up_with_ridge_and_passes_it_where_the_pattern_is_not_linear(pattern, share):
    earned = []
    for seed in (500, 501, 502):
        series, shared = planted(pattern, seed), {"inputs": "trends", "retrain_every": 10}
        runs = cast(
            market_from(series.closes, 2500), {name: shared | {"signal": name} for name in ("gan", "ridge")}
        )
        earned.append({name: expected_sharpe(votes.vote, series, 2500) for name, votes in runs.items()})
    means = pd.DataFrame(earned).mean()
    assert means["gan"] >= max(share * means["ridge"], 0.3)


def test_flat_prices_get_no_vote_and_do_no_harm():
    series = planted("momentum", 7, 780)
    closes = np.concatenate([np.full(340, 100.0), series.closes])
    closes = pd.Series(closes, pd.bdate_range("2010-01-01", periods=len(closes)))
    votes = compute_votes(closes, Settings(start=closes.index[300]))["vote"].to_numpy()
    assert not votes[:40].any()
    assert edge_captured(votes[40 + 520 : -1], series, first=520) >= 0.85
