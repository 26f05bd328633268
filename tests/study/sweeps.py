"""What the tests of sweeps share."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from gansignal.markets.sources import open_markets
from gansignal.settings import SweepSettings
from gansignal.study.sweep import saved_votes
from gansignal.study.sweep.appraisal import Scores
from gansignal.study.sweep.axes import make_grid
from gansignal.study.sweep.ranking import ranked, summarize
from gansignal.study.sweep.stages import sweep
from gansignal.study.sweep.store import open_store
from tests.made_up import random_bars

JUMPY = random_bars(200).mul(1.6 ** np.isin(np.arange(200), range(100, 200, 7)), axis=0)


def whole_sweep(bars, settings, strategy=None, **options):
    options = SweepSettings(**options)
    with open_store(None, {}) as store:
        return sweep(open_markets(bars, settings), make_grid(settings, options), options, strategy, store)


def watch_casting(monkeypatch):
    """A list that gains each batch of signals as it is cast."""
    batches, cast_votes = [], saved_votes.cast_votes

    def watched(market, signals, *arguments, **options):
        batches.append(signals)
        return cast_votes(market, signals, *arguments, **options)

    monkeypatch.setattr(saved_votes, "cast_votes", watched)
    return batches


def ranking_of(profit, recovery, rank_by):
    """Of made-up runs, as (trials, seeds), on a cash of 100."""
    runs = dict.fromkeys(["net_profit", "return_pct", "sharpe"], profit) | {
        "recovery_factor": recovery,
        "status": np.select([np.isnan(profit), profit <= -100], ["diverged", "ruined"], "ok"),
        "ruin_bar": np.zeros(profit.shape, int),
    }
    scores = Scores(runs, {}, {}, {}, [], np.ones(len(profit), bool))
    period = SimpleNamespace(calendar=pd.DatetimeIndex(["2023-01-02"]))
    return ranked(summarize(scores, period), rank_by, [np.arange(len(profit))])
