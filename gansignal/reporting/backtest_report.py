"""A backtest, for the terminal, as files and as a page."""

import hashlib
from pathlib import Path
from typing import Any

from gansignal.reporting import backtest_tables as tables
from gansignal.reporting import charts, files, formats, market_notes, repeating
from gansignal.reporting.advisor_file import backtest_files
from gansignal.reporting.formats import Table
from gansignal.reporting.page import render
from gansignal.reporting.price_chart import MOST_TRADES, price_chart
from gansignal.settings import Settings
from gansignal.study import findings, portfolio
from gansignal.study.outcomes import BacktestResult, Run


def default_folder(result: BacktestResult) -> Path:
    markets, signals = result.markets, result.signals
    where = markets[0].prices.name if len(markets) == 1 else f"{len(markets)} markets"
    title = f"{where} {markets[0].times[0].year} {signals[0].label if len(signals) == 1 else 'schedules'}"
    # A user's signal is known by its votes alone.
    digest = hashlib.sha256(
        b"".join(votes.vote.tobytes() for run in result.runs for votes in run.market_votes)
    )
    identity = [_config(result), portfolio.describe(markets), result.strategy_digest]
    return files.default_folder("backtest", title, [*identity, digest.hexdigest()])


def terminal(result: BacktestResult) -> list[str | Table]:
    markets, best = result.markets, result.best
    return [
        f"{market_notes.headline(markets)}. {result.sentence}",
        *findings.remarks(result),
        tables.results(result),
        *_worst_and_best_market(best),
        *_notes(result),
        f"Today's vote: {_vote_command(result)}",
    ]


def _worst_and_best_market(run: Run) -> list[str]:
    if len(run.sub_accounts) == 1:
        return []
    returns = {traded.market.prices.name: traded.figures["return_pct"] for traded in run.sub_accounts}
    ordered = [f"{name} {returns[name]:+z.1f}%" for name in sorted(returns, key=returns.__getitem__)]
    return [f"Under {run.name} the markets ran from {ordered[0]} to {ordered[-1]}."]


def _notes(result: BacktestResult) -> list[str]:
    """Where the best run's money went, and which costs and prices were used."""
    money = market_notes.money_line(result.best.figures, formats.currency(result.markets))
    return [
        f"{result.best.name}: {money}" if len(result.signals) > 1 else money,
        *market_notes.cost_notes(result.markets, result.settings),
        *market_notes.price_notes(result.markets),
    ]


def output_files(result: BacktestResult) -> dict[str, files.Content]:
    written = {
        "summary.json": _summary(result),
        "settings.toml": files.settings_toml(_config(result)),
        "votes.csv": files.csv(result.votes.round({"generator": 6, "discriminator": 6})),
        "trades.csv": files.csv(result.trades),
        "report.html": _page(result),
        **backtest_files(result.best),
    }
    return written | ({"markets.csv": files.csv(result.by_market)} if len(result.markets) > 1 else {})


def _summary(result: BacktestResult) -> str:
    runs = {run.name: _run_summary(run) for run in result.runs}
    for name, failure in result.diverged.items():
        runs[name] = dict.fromkeys(result.best.figures) | {"status": "diverged", "notes": [failure]}
    return files.summary_json(
        "backtest",
        _config(result),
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
            "runs": [{result.heading: run.name} | run.sub_accounts[i].figures for run in result.runs],
            "buy_and_hold": result.buy_and_hold.sub_accounts[i].figures,
        }
        for i, market in enumerate(result.markets)
    ]


def _page(result: BacktestResult) -> str:
    markets, equity, best = result.markets, result.equity, result.best
    pattern, several = formats.time_pattern(equity.index), len(markets) > 1
    trades = {run.name: run.trades for run in result.runs}
    rates = {run.name: run.signal.rates for run in result.runs if run.signal.rates}
    return render(
        "backtest.html",
        title=market_notes.headline(markets),
        heading=result.heading,
        findings=findings.answer(result) + findings.remarks(result),
        best=best.name,
        cards=_cards(result),
        results=tables.results(result),
        notes=_notes(result),
        heatmap=tables.market_heatmap(result) if several else None,
        seeded=best.signal.seeded,
        seeds=tables.seed_table(result) if best.other_seeds else None,
        equity=charts.equity_chart(equity, formats.currency(markets)),
        rates=charts.rate_chart(rates) if rates else None,
        prices=None if several else price_chart(markets[0].bars["Close"], trades, pattern),
        most_charted=MOST_TRADES,
        details=[_details(result, run, pattern) for run in result.runs],
        settings=_config(result),
        command=_command(result),
        vote_command=_vote_command(result),
    )


def _details(result: BacktestResult, run: Run, pattern: str) -> dict[str, Any]:
    details = {
        "name": run.name,
        "figures": tables.tester_table(result, run),
        "trades": tables.trade_table(result, run, pattern),
        "trade_count": len(run.trades),
    }
    if len(result.markets) > 1:
        equity = charts.markets_chart(result.equity_by_market(run.name), formats.currency(result.markets))
        return details | {"markets": tables.market_table(result, run), "equity": equity}
    (market,), (votes,) = result.markets, run.market_votes
    details["prices"] = charts.trade_chart(market.bars["Close"], run.trades.tail(MOST_TRADES))
    if votes.losses:
        details["networks"] = charts.network_chart(votes.table(market.times), votes.losses)
    return details


def _cards(result: BacktestResult) -> dict[str, str]:
    figures, money = result.best.figures, formats.money(result.settings.cash, "+")
    return {
        formats.profit_label(result.markets): money(figures["net_profit"]),
        "Return": formats.signed_percent(figures["return_pct"]),
        "Recovery factor": formats.ratio(figures["recovery_factor"]),
        "Buy-and-hold's return": formats.signed_percent(result.buy_and_hold.figures["return_pct"]),
    }


def _config(result: BacktestResult) -> dict[str, Any]:
    """The settings that repeat this backtest."""
    schedules = tuple(result.schedules.values())
    values = repeating.repeatable(_settings(result))
    values["schedule"] = schedules[0] if len(schedules) == 1 else schedules
    return repeating.applicable(values, result.signals[0].reads)


def _command(result: BacktestResult) -> str:
    values = _config(result)
    schedule = repeating.flag("schedule", values["schedule"]) if "schedule" in values else []
    ignored = vars(result.settings).keys() - values.keys()
    return repeating.command(
        "backtest", *schedule, *repeating.flags(_settings(result), ["schedule", *ignored])
    )


def _vote_command(result: BacktestResult) -> str:
    """For the best run."""
    best = _settings(result).with_checked({"schedule": result.schedules[result.best.name]})
    return repeating.vote_command(best)


def _settings(result: BacktestResult) -> Settings:
    return repeating.with_stand_ins(result.settings, result.markets[0], result.strategy_digest is not None)
