"""What a sweep measures of its runs and votes, and the verdict's evidence that is made of those measures."""

import statistics
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.settings import SignalSettings
from gansignal.settings.group import declared_fields
from gansignal.signals import Votes
from gansignal.signals.inputs import next_moves
from gansignal.study.scoring import holding_returns
from gansignal.study.spans import by_span, suspect_spans
from gansignal.study.sweeping.measured import Measured
from gansignal.trading import metrics
from gansignal.trading.account import Accounts
from gansignal.verdict.evidence import Axis, Evidence, Forecasts
from gansignal.verdict.judgement import Verdict, judge
from gansignal.verdict.skill import errors_pct

# How many delays, under how many seeds. A run of a user's strategy takes a thousand times the ledger's.
_LEDGER_COPIES, _STRATEGY_COPIES = (100, 32), (50, 4)


def measure_runs(market: Market, edges: np.ndarray, accounts: Accounts) -> dict[str, np.ndarray]:
    """A row for each run. `edges` are the bars between which the spans lie."""
    return {
        "returns": by_span(metrics.bar_returns(accounts.equity), edges),
        "exposures": np.column_stack([accounts.long_exposure, accounts.short_exposure]),
        "dropped_orders": accounts.dropped_orders,
        "skipped_entries": accounts.skipped_entries,
    }


def measure_votes(market: Market, edges: np.ndarray, votes: Sequence[Votes]) -> dict[str, np.ndarray]:
    """A row for each of `votes`. A missing forecast is one of no change."""
    forecasts = np.zeros((len(votes), len(market.times) - 1))
    for row, cast in zip(forecasts, votes, strict=True):
        if cast.forecast is not None:
            row[:] = np.nan_to_num(cast.forecast[:-1], posinf=0, neginf=0)
    products = forecasts * next_moves(market)[:-1] if forecasts.any() else forecasts
    return {
        "products": by_span(products, edges),
        "squares": by_span(forecasts**2, edges),
        "hits": (products > 0).sum(axis=1),
        "calls": (products != 0).sum(axis=1),
        "votes_cast": np.array([np.count_nonzero(cast.vote[:-1]) for cast in votes]),
        "first_sides": np.sign([cast.vote[edges[:-1]] for cast in votes]),
    }


def verdict_on(
    measured: Measured, replay: Callable[[Sequence[int], Sequence[int], int], np.ndarray]
) -> Verdict:
    """`replay(trials, delays, seed_count)` gives returns as (markets, trials, delays, spans)."""
    delay_count, seed_count = _STRATEGY_COPIES if measured.is_strategy else _LEDGER_COPIES
    return judge(
        evidence_from(measured),
        lambda trial, delays: replay([trial], delays.tolist(), seed_count)[:, 0],
        measured.tried_elsewhere,
        delay_count,
    )


def evidence_from(measured: Measured) -> Evidence:
    holding = map(holding_returns, measured.markets, measured.terms)
    return Evidence(
        labels=measured.labels,
        axes={name: Axis(*axis) for name, axis in measured.axes.items()},
        markets=[market.prices.name for market in measured.markets],
        edges=np.array(measured.edges),
        returns=measured.runs["returns"],
        exposures=measured.runs["exposures"],
        holding=np.array(list(map(by_span, holding, measured.edges))),
        suspect=_suspect_spans(measured),
        first_ranked=measured.best,
        return_pct=np.quantile(measured.return_pct, 0.5, axis=1, method="lower"),
        market_return_pct=measured.market_return_pct,
        ruined=(measured.status == "ruined").mean(axis=2),
        diverged=_diverged(measured),
        idle_cause=_idle_cause(measured),
        forecasts=_forecasts(measured),
    )


def forecast_figures(measured: Measured) -> pd.DataFrame:
    """A row for each trial, with NaN where it has no forecast or diverged; no columns if none forecasts."""
    table = pd.DataFrame(index=range(len(measured.labels)))
    if forecasts := _forecasts(measured):
        scored = (forecasts.forecaster_of >= 0) & ~_diverged(measured)
        figures = {
            "forecast_error_pct": errors_pct(forecasts, _suspect_spans(measured)),
            "hit_rate_pct": 100 * forecasts.hit_rates,
        }
        for name, values in figures.items():
            table[name] = np.where(scored, values[forecasts.forecaster_of], np.nan)
    return table


def _suspect_spans(measured: Measured) -> np.ndarray:
    return np.array(list(map(suspect_spans, measured.markets, measured.edges)))


def _diverged(measured: Measured) -> np.ndarray:
    return (measured.status == "diverged").any(axis=(0, 2))


def _idle_cause(measured: Measured) -> str:
    sound = ~_diverged(measured)
    if not sound.any() or measured.trades[sound].any():
        return ""
    if not measured.votes["votes_cast"][:, measured.signal_of[sound]].any():
        return "The signal never voted. A backtest of one setting says why."
    if measured.runs["dropped_orders"][:, sound].any():
        return "Every order was dropped, for lack of margin or for a size of zero: change the size."
    if measured.runs["skipped_entries"][:, sound].any():
        return "Every entry was skipped, as its target lay inside the spread: widen target_pips."
    if measured.is_strategy:
        return "The strategy placed no order on these votes: check its rules, and open_threshold."
    return "No vote reached open_threshold: lower it."


def _forecasts(measured: Measured) -> Forecasts | None:
    votes = measured.votes
    signals = np.flatnonzero(votes["calls"].any(axis=0))
    if len(signals) == 0:
        return None
    places = np.full(len(measured.signals), -1)
    places[signals] = np.arange(len(signals))
    first_trials = np.unique(measured.signal_of, return_index=True)[1][signals]
    squared_moves = (next_moves(market)[:-1] ** 2 for market in measured.markets)
    rates = (measured.signals[signal].rates for signal in signals)
    return Forecasts(
        forecaster_of=places[measured.signal_of],
        labels=[measured.signal_labels[signal] for signal in signals],
        axes={
            name: Axis(*axis).of(first_trials)
            for name, axis in measured.axes.items()
            if name in declared_fields(SignalSettings)
        },
        rates=[statistics.fmean(epochs) if epochs else None for epochs in rates],
        products=votes["products"][:, signals],
        squares=votes["squares"][:, signals],
        squared_moves=np.array(list(map(by_span, squared_moves, measured.edges))),
        hit_rates=votes["hits"][:, signals].sum(axis=0) / votes["calls"][:, signals].sum(axis=0),
        sides=votes["first_sides"][:, signals],
    )
