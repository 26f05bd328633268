"""The verdict of whole sweeps: a quick, seeded version of benchmarks/calibration.py, and what feeds it."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import MARKET_SIGNALS, NO_COSTS, TWO_RATES, verdict_in, verdict_of
from benchmarks.worlds import HISTORY, WORLDS, bad_ticks, closes_of, crosses, dipping_bars, walk
from gansignal import Settings, run_sweep
from gansignal.markets.sources import open_market
from gansignal.signals import signal_for
from gansignal.signals.inputs import next_moves
from gansignal.study.sweep.periods import by_span, suspect_spans
from gansignal.trading.strategy import VoteStrategy
from tests.made_up import market_of

SMALL = {"window": 100, "epochs": 4}


def test_spans_sum_their_bars_and_are_zero_where_a_market_has_none():
    steps = np.arange(1.0, 7)
    assert by_span(steps, np.array([0, 0, 2, 2, 3, 6, 6])).tolist() == [0, 3, 0, 3, 15, 0]
    assert by_span(steps, np.arange(7)).tolist() == steps.tolist()


def test_small_spikes_are_doubted_and_a_walk_is_not():
    edges = np.arange(len(walk(0)))
    off = (bad_ticks(0, 0.03) != walk(0)).to_numpy()
    suspect = suspect_spans(market_of(bad_ticks(0, 0.03).tolist()), edges)
    assert suspect.tolist() == (off[1:] | off[:-1]).tolist()
    assert not suspect_spans(market_of(walk(0).tolist()), edges).any()
    assert suspect_spans(market_of(bad_ticks(0, 0.03).tolist()), edges[::20]).mean() < 0.25


def test_no_world_fools_it_often():
    verdicts = [
        verdict_in(
            world._replace(vary=world.vary or {"signal": ["momentum", "reversal"]}),
            500 + 3 * i + seed,
            **SMALL,
        )
        for i, world in enumerate(WORLDS.values())
        for seed in range(3)
    ]
    assert np.mean([verdict["edge"] for verdict in verdicts]) <= 0.06


def test_opens_that_dip_pass_the_first_test_and_fail_the_second():
    verdict = verdict_of(dipping_bars(500), signal="momentum", pip_size=0.01, target_pips=3)
    assert verdict["timing_p_value"] < 0.025
    assert (verdict["edge_answer"], verdict["edge_reason"]) == ("no", "delays")
    assert verdict["delayed_return_pct"] > 0


def test_bad_ticks_are_named_as_the_reason():
    verdict = verdict_of(bad_ticks(500, 0.1), {"signal": ["momentum", "reversal"]})
    assert (verdict["edge_answer"], verdict["edge_reason"]) == ("no", "spikes")


def test_momentum_shows_the_edge_and_the_rate_that_learns():
    for seed in range(3):
        verdict = verdict_of(closes_of("momentum", 500 + seed, 2), TWO_RATES, **SMALL)
        assert all(verdict[key] for key in ("edge", "settings_differ", "forecast_skill", "forecasts_differ"))
        assert verdict["best_set"] == verdict["forecasts"]["best_set"] == ["lr=0.02"]


def test_the_crosses_of_eight_currencies_show_weak_momentum_and_nothing_on_walks():
    assert verdict_of(crosses("weak momentum", 500), MARKET_SIGNALS)["edge"]
    verdict = verdict_of(crosses("random walk", 500), MARKET_SIGNALS)
    assert not (verdict["edge"] or verdict["settings_differ"] or verdict["best_market"]["edge"])


@pytest.mark.parametrize(("start", "end", "answer"), [("1974", "1989", "yes"), ("1995", "2016", "no")])
def test_the_trend_rule_paid_until_1990_and_not_since(start, end, answer):
    period = {"start": f"{start}-01-01", "end": f"{end}-12-31"}
    runs = run_sweep(settings=Settings(source="fed", symbol="USDJPY", signal="average", **period))
    assert runs.attrs["verdict"]["edge_answer"] == answer


def test_the_forecasts_error_and_hit_rate_are_those_of_a_direct_sum():
    closes = closes_of("momentum", 0)
    settings = Settings(signal="ridge", start=closes.index[HISTORY], **NO_COSTS)
    market = open_market(closes, settings)
    pairs = pd.DataFrame({"forecast": signal_for(settings).cast(market).forecast, "move": next_moves(market)})
    forecast, move = pairs.dropna().to_numpy().T
    (link,) = run_sweep(closes, settings).attrs["verdict"]["forecasts"]["chain"]
    assert link["error_pct"] == pytest.approx(
        100 * ((move - forecast) ** 2).sum() / (move**2).sum(), rel=1e-5
    )
    assert link["hit_rate_pct"] == pytest.approx(100 * np.mean(forecast * move > 0))


def test_a_users_strategy_is_judged_as_the_ledger_is_with_fewer_delays():
    closes = closes_of("momentum", 0)
    settings = Settings(signal="momentum", start=closes.index[HISTORY])

    class Plain(VoteStrategy):
        pass

    ledger, broker = (
        run_sweep(closes, settings, strategy=kind, jobs=1).attrs["verdict"] for kind in (None, Plain)
    )
    assert broker["timing_return_pct"] == pytest.approx(ledger["timing_return_pct"])
    assert (broker["edge"], broker["delayed_copies"], ledger["edge"]) == (True, 50, True)


@pytest.mark.parametrize(
    ("settings", "news"),
    [
        ({"open_threshold": 100}, "Nothing traded. No vote reached open_threshold"),
        ({"lr": 1000}, "Training diverged under all 2 settings"),
        ({"exposure": 400, "leverage": 1000}, "ruined"),
    ],
)
def test_bad_news_comes_first(settings, news):
    verdict = verdict_of(walk(0), {"schedule": ["fixed", "cosine"]}, **SMALL | settings)
    assert news in verdict["sentences"][0]
    assert verdict["edge_answer"] == "no"
