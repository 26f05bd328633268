"""A backtest, for the terminal and as files."""

import hashlib
from pathlib import Path
from typing import Any

from gansignal.reporting import backtest_repeating, context, files
from gansignal.reporting import backtest_tables as tables
from gansignal.reporting.advisor_file import backtest_files
from gansignal.reporting.backtest_page import page
from gansignal.reporting.formats import Table
from gansignal.study import findings, portfolio
from gansignal.study.outcomes import BacktestResult, Run


def default_folder(result: BacktestResult) -> Path:
    markets, signals = result.markets, result.signals
    where = markets[0].prices.name if len(markets) == 1 else f"{len(markets)} markets"
    title = f"{where} {markets[0].times[0].year} {signals[0].label if len(signals) == 1 else 'schedules'}"
    # A user's signal is known by its votes alone.
    votes = hashlib.sha256(b"".join(cast.vote.tobytes() for run in result.runs for cast in run.cast))
    identity = [backtest_repeating.config(result), portfolio.describe(markets), result.strategy_digest]
    return files.default_folder("backtest", title, [*identity, votes.hexdigest()])


def terminal(result: BacktestResult) -> list[str | Table]:
    markets, best = result.markets, result.best
    return [
        context.headline(markets),
        *findings.answer(result),
        *findings.remarks(result),
        tables.results(result),
        *_ends_of_the_markets(best),
        tables.money_line(result),
        *context.cost_notes(markets, result.settings),
        *context.price_notes(markets),
        f"Today's vote: {backtest_repeating.next_command(result)}",
    ]


def _ends_of_the_markets(run: Run) -> list[str]:
    returns = {part.market.prices.name: part.figures["return_pct"] for part in run.parts}
    ordered = [f"{name} {returns[name]:+z.1f}%" for name in sorted(returns, key=returns.__getitem__)]
    return (
        [f"Under {run.name} the markets ran from {ordered[0]} to {ordered[-1]}."] if len(returns) > 1 else []
    )


def output_files(result: BacktestResult) -> dict[str, files.Content]:
    written = {
        "summary.json": summary(result),
        "settings.toml": files.settings_toml(backtest_repeating.config(result)),
        "votes.csv": files.csv(result.votes.round({"generator": 6, "discriminator": 6})),
        "trades.csv": files.csv(result.trades),
        "report.html": page(result),
        **backtest_files(list(zip(result.best.cast, result.best.parts, strict=True))),
    }
    return written | ({"markets.csv": files.csv(result.by_market)} if len(result.markets) > 1 else {})


def summary(result: BacktestResult) -> str:
    runs = {run.name: _run_summary(run) for run in result.runs}
    for name, failure in result.diverged.items():
        runs[name] = dict.fromkeys(result.best.figures) | {"status": "diverged", "notes": [failure]}
    return files.summary_json(
        "backtest",
        backtest_repeating.config(result),
        data=portfolio.describe(result.markets),
        finding=result.sentence,
        runs=[{result.heading: signal.label} | runs[signal.label] for signal in result.signals],
        buy_and_hold=result.buy_and_hold.figures,
        **({"markets": _market_summaries(result)} if len(result.markets) > 1 else {}),
    )


def _run_summary(run: Run) -> dict[str, Any]:
    interval = run.interval
    return (
        run.figures
        | {"return_pct_low": interval and interval.low, "return_pct_high": interval and interval.high}
        | ({"other_seeds": run.other_seeds} if run.signal.seeded else {})
        | ({} if run.filled_late is None else {"net_profit_filled_late": run.filled_late})
        | {"notes": run.notes}
    )


def _market_summaries(result: BacktestResult) -> list[dict[str, Any]]:
    return [
        {
            "symbol": market.prices.name,
            "data": market.describe(),
            "runs": [{result.heading: run.name} | run.parts[i].figures for run in result.runs],
            "buy_and_hold": result.buy_and_hold.parts[i].figures,
        }
        for i, market in enumerate(result.markets)
    ]
