"""A backtest, for the terminal and as files."""

from pathlib import Path
from typing import Any

from gansignal.reporting import backtest_tables as tables
from gansignal.reporting import context, files
from gansignal.reporting.backtest_page import page
from gansignal.reporting.formats import Table
from gansignal.study.outcomes import BacktestResult, ScheduleRun


def default_folder(result: BacktestResult) -> Path:
    market, schedules = result.market, result.schedules
    title = (
        f"{market.prices.name} {market.times[0].year} {schedules[0] if len(schedules) == 1 else 'schedules'}"
    )
    return files.default_folder(
        "backtest", title, [tables.config(result), market.prices.checksum, result.strategy_digest]
    )


def terminal(result: BacktestResult) -> list[str | Table]:
    market = result.market
    costs = context.cost_notes(market, result.settings)
    return [
        context.headline(market),
        *context.price_notes(market),
        tables.results(result),
        *tables.findings(result),
        *costs,
    ]


def output_files(result: BacktestResult) -> dict[str, files.Content]:
    return {
        "summary.json": summary(result),
        "settings.toml": files.settings_toml(tables.config(result)),
        "votes.csv": files.csv(result.votes.round({"generator": 6, "discriminator": 6})),
        "trades.csv": files.csv(result.trades),
        "report.html": page(result),
    }


def summary(result: BacktestResult) -> str:
    found = {run.name: run for run in result.runs}
    runs = [
        _run_summary(found[name])
        if name in found
        else {
            "schedule": name,
            **dict.fromkeys(result.best.figures),
            "status": "diverged",
            "notes": [result.diverged[name]],
        }
        for name in result.schedules
    ]
    holding = result.buy_and_hold.figures
    return files.summary_json(
        "backtest",
        tables.config(result),
        data=result.market.describe(),
        runs=runs,
        buy_and_hold=holding,
        finding=result.sentence,
    )


def _run_summary(run: ScheduleRun) -> dict[str, Any]:
    interval = {"return_pct_low": run.interval.low, "return_pct_high": run.interval.high}
    return {
        "schedule": run.name,
        **run.figures,
        **interval,
        "other_seeds": run.other_seeds,
        "notes": run.notes,
    }
