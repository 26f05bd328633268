"""A whole sweep: its runs, its ranking, its controls and its verdict."""

import dataclasses
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gansignal.compiler import source_digest
from gansignal.markets.market import Market
from gansignal.parallel import Stages, no_stages
from gansignal.settings import SignalSettings, SweepSettings, TradingSettings
from gansignal.study.scoring import buy_and_hold
from gansignal.study.sweeping.controls import beside, choose_controls, control_lineup
from gansignal.study.sweeping.execution import Scores, open_runner, run_lineup
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.plan import Lineup
from gansignal.study.sweeping.ranking import ranked, summarize
from gansignal.study.sweeping.store import open_store
from gansignal.study.sweeping.work import Worker
from gansignal.study.sweeping.years import Years, by_year
from gansignal.study.verdict.judgement import Evidence, Verdict, judge
from gansignal.trading import metrics
from gansignal.trading.strategy_file import fingerprint
from gansignal.trading.terms import Terms

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy


@dataclasses.dataclass(frozen=True)
class SweepResult:
    grid: Grid
    options: SweepSettings
    market: Market
    has_strategy: bool
    runs: pd.DataFrame  # a row for each run
    ranking: pd.DataFrame  # a row for each setting, best first, under its number in the grid
    controls: pd.DataFrame  # buy-and-hold first
    years: Years | None
    evidence: Evidence
    verdict: Verdict


def identity(market: Market, grid: Grid, strategy: "type[VoteStrategy] | None") -> dict[str, Any]:
    """All that decides a sweep's runs."""
    fixed = vars(SignalSettings.among(vars(grid.base))) | vars(TradingSettings.among(vars(grid.base)))
    return {name: value for name, value in fixed.items() if name not in grid.axes} | {
        "the varied settings": list(grid.axes.items()),
        "the sample": hashlib.sha256(grid.points.tobytes()).hexdigest(),
        "the seeds": grid.seeds,
        "the prices": [market.prices.checksum, market.prices.pip_size],
        "the period": market.first,
        "the strategy": strategy and fingerprint(strategy),
        "the version of the engine": source_digest(),
    }


def sweep(
    market: Market,
    grid: Grid,
    options: SweepSettings,
    strategy: "type[VoteStrategy] | None" = None,
    folder: Path | None = None,
    stages: Stages = no_stages,
) -> SweepResult:
    """With a `folder`, blocks are saved there as they finish, and those that it holds are not run again."""
    lineup = Lineup.of(grid, market)
    worker = Worker(market, len(grid), strategy)
    with (
        open_runner(worker, options) as runner,
        open_store(folder, identity(market, grid, strategy)) as store,
    ):
        scores = run_lineup("runs", lineup, grid.seeds, runner, store, stages("Sweeping"))
        ranking = ranked(summarize(scores.runs), options.rank_by)
        best = int(ranking.index[0])
        holding = _holding(worker, Terms.from_row(lineup.terms[best]))
        controls = [beside([("buy-and-hold", best)], holding, scores)]
        if options.controls:
            chosen = choose_controls(grid, ranking.index.to_numpy())
            name = f"controls of {[control.against for control in chosen]}"
            checks = run_lineup(
                name, control_lineup(chosen, lineup), grid.seeds, runner, store, stages("Controls")
            )
            controls.append(beside([control[:2] for control in chosen], checks, scores))

    units, cash = (lineup.terms[:, Terms._fields.index(name)] for name in ("units", "cash"))
    evidence = Evidence(
        returns=scores.returns,
        exposure=scores.mean_units / cash,
        price_changes=np.diff(market.ohlc[worker.span_edges, 3]),
        sound=scores.sound,
    )
    years = None
    if "yearly_net_profit" in scores.runs:
        years = by_year(scores.runs, market.times.year[worker.year_edges[1:]].tolist(), holding.runs)
    ranking = ranking.assign(median_seed=np.array(grid.seeds)[ranking["median_seed"]])
    ranking = ranking.join(evidence.differences_from(best))
    return SweepResult(
        grid=grid,
        options=options,
        market=market,
        has_strategy=strategy is not None,
        runs=_run_table(grid, scores, units),
        ranking=ranking,
        controls=pd.concat(controls, ignore_index=True),
        years=years,
        evidence=evidence,
        verdict=judge(evidence, grid),
    )


def _run_table(grid: Grid, scores: Scores, units: np.ndarray) -> pd.DataFrame:
    seeds = len(grid.seeds)
    table = grid.table().loc[np.repeat(np.arange(len(grid)), seeds)].reset_index(drop=True)
    table["seed"] = np.tile(grid.seeds, len(grid))
    table["status"] = scores.runs["status"].ravel()
    for name, values in scores.runs.items():
        if values.ndim == 2 and name != "status":
            column = pd.Series(values.ravel(), dtype={"i": "Int64", "b": "boolean"}.get(values.dtype.kind))
            table[name] = column.mask(table["status"] == "diverged")
    return table.assign(units=np.repeat(units.astype(np.int64), seeds))


def _holding(worker: Worker, terms: Terms) -> Scores:
    account, _ = buy_and_hold(worker.market, terms)
    figures = worker.appraise(account, diverged=np.zeros((1, 1), bool))
    returns = metrics.bar_returns(account.equity[:, worker.span_edges])
    return Scores({name: values[None] for name, values in figures.items()}, returns, account.mean_units)
