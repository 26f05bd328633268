"""The verdict on some of a sweep's trials, and the evidence for it, which is taken from their scores."""

import statistics

import numpy as np
import pandas as pd

from gansignal.parallel import Stages
from gansignal.settings import SignalSettings
from gansignal.settings.group import declared_fields
from gansignal.study.sweep.periods import by_span
from gansignal.study.sweep.ranking import RankedGrid
from gansignal.trading.ledger import holding_returns
from gansignal.verdict.evidence import ABSENT, Evidence, Forecasts
from gansignal.verdict.judgement import Verdict, judge
from gansignal.verdict.skill import errors_pct

# How many delays, under how many seeds. A run of a user's strategy takes a thousand times the ledger's.
_LEDGER_COPIES, _STRATEGY_COPIES = (100, 32), (50, 4)


def verdict_on(ranked: RankedGrid, trials: np.ndarray, tried_elsewhere: int, stages: Stages) -> Verdict:
    """`trials` are of one scenario, in the grid's order."""
    delay_count, seed_count = _STRATEGY_COPIES if ranked.scorer.has_strategy else _LEDGER_COPIES

    def replay(index: int, delays: np.ndarray) -> np.ndarray:
        tick = stages("Delaying the votes")
        return ranked.scorer.replay(ranked.plan, trials[index], delays.tolist(), seed_count, tick)

    return judge(_evidence(ranked, trials), replay, tried_elsewhere, delay_count)


def forecast_figures(ranked: RankedGrid) -> pd.DataFrame:
    """A row for each trial, with NaN where it has no forecast or diverged; no columns if none forecasts."""
    trials = np.arange(len(ranked.grid))
    table = pd.DataFrame(index=trials)
    if forecasts := _forecasts(ranked, trials):
        scored = (forecasts.forecaster_of != ABSENT) & ~_diverged(ranked, trials)
        figures = {
            "forecast_error_pct": errors_pct(forecasts, ranked.period.suspect),
            "hit_rate_pct": 100 * forecasts.hit_rates,
        }
        for name, values in figures.items():
            table[name] = np.where(scored, values[forecasts.forecaster_of], np.nan)
    return table


def _evidence(ranked: RankedGrid, trials: np.ndarray) -> Evidence:
    grid, period, scores = ranked.grid, ranked.period, ranked.scores
    among = slice(None) if len(trials) == len(grid) else trials  # a slice makes no copy of the returns
    rows = ranked.ranking[["rank", "seed_index"]].loc[trials]
    holding = map(holding_returns, period.markets, ranked.plan.terms_by_market(rows["rank"].idxmin()))
    diverged = _diverged(ranked, trials)
    return Evidence(
        labels=grid.labels(trials, grid.choice_axes),
        axes={name: grid.axis(name).of(trials) for name in grid.choice_axes},
        markets=[market.prices.name for market in period.markets],
        edges=np.array(period.span_edges),
        returns=scores.measures["returns"][:, among],
        exposures=scores.measures["exposures"][:, among],
        holding=np.array(list(map(by_span, holding, period.span_edges))),
        suspect=period.suspect,
        first_ranked=int(rows["rank"].argmin()),
        return_pct=np.quantile(scores.runs["return_pct"][trials], 0.5, axis=1, method="lower"),
        market_return_pct=scores.by_market["return_pct"][:, trials, rows["seed_index"]],
        ruined=(scores.by_market["status"][:, among] == "ruined").mean(axis=2),
        diverged=diverged,
        idle_cause=_idle_cause(ranked, trials[~diverged]),
        forecasts=_forecasts(ranked, trials),
    )


def _diverged(ranked: RankedGrid, trials: np.ndarray) -> np.ndarray:
    return (ranked.scores.runs["status"][trials] == "diverged").any(axis=1)


def _idle_cause(ranked: RankedGrid, trials: np.ndarray) -> str:
    """If none of the trials traded, why."""
    scores = ranked.scores
    if len(trials) == 0 or scores.runs["trades"][trials].any():
        return ""
    if not scores.vote_measures["votes_cast"][:, ranked.plan.signal_of[trials]].any():
        return "The signal never voted. A backtest of one setting says why."
    if scores.runs["dropped_orders"][trials].any():
        return "Every order was dropped, for lack of margin or for a size of zero: change the size."
    if scores.runs["skipped_entries"][trials].any():
        return "Every entry was skipped, as its target lay inside the spread: widen target_pips."
    if ranked.scorer.has_strategy:
        return "The strategy placed no order on these votes: check its rules, and open_threshold."
    return "No vote reached open_threshold: lower it."


def _forecasts(ranked: RankedGrid, trials: np.ndarray) -> Forecasts | None:
    grid, plan, period, votes = ranked.grid, ranked.plan, ranked.period, ranked.scores.vote_measures
    signals, firsts = np.unique(plan.signal_of[trials], return_index=True)
    forecasting = votes["calls"][:, signals].any(axis=0)
    if not forecasting.any():
        return None
    signals, first_trials = signals[forecasting], trials[firsts[forecasting]]
    forecaster_of_signal = np.full(len(plan.signals), ABSENT)
    forecaster_of_signal[signals] = np.arange(len(signals))
    signal_axes = [name for name in grid.choice_axes if name in declared_fields(SignalSettings)]
    rates = (plan.signals[signal].rates for signal in signals)
    return Forecasts(
        forecaster_of=forecaster_of_signal[plan.signal_of[trials]],
        labels=[plan.labels[signal] for signal in signals],
        axes={name: grid.axis(name).of(first_trials) for name in signal_axes},
        rates=[statistics.fmean(by_epoch) if by_epoch else None for by_epoch in rates],
        products=votes["products"][:, signals],
        squares=votes["squares"][:, signals],
        squared_moves=np.array(list(map(by_span, map(np.square, period.moves), period.span_edges))),
        hit_rates=votes["hits"][:, signals].sum(axis=0) / votes["calls"][:, signals].sum(axis=0),
        sides=votes["first_seed_sides"][:, signals],
    )
