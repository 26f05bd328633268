"""A backtest's report.html."""

from typing import Any

from gansignal.reporting import backtest_repeating, charts, context, formats
from gansignal.reporting import backtest_tables as tables
from gansignal.reporting.page import render
from gansignal.reporting.price_chart import MOST_TRADES, price_chart
from gansignal.study import findings
from gansignal.study.outcomes import BacktestResult, Run


def page(result: BacktestResult) -> str:
    markets, equity, best = result.markets, result.equity, result.best
    pattern, currency, several = (
        formats.time_pattern(equity.index),
        formats.currency(markets),
        len(markets) > 1,
    )
    trades = {run.name: run.trades for run in result.runs}
    rates = {run.name: run.signal.rates for run in result.runs if run.signal.rates}
    return render(
        "backtest.html",
        title=context.headline(markets),
        heading=result.heading,
        findings=findings.answer(result) + findings.remarks(result),
        best=best.name,
        cards=_cards(result),
        results=tables.results(result),
        notes=[
            tables.money_line(result),
            *context.cost_notes(markets, result.settings),
            *context.price_notes(markets),
        ],
        heatmap=tables.market_heatmap(result) if several else None,
        seeded=best.signal.seeded,
        seeds=tables.seed_table(result) if best.other_seeds else None,
        equity=charts.equity_chart(equity, currency),
        rates=charts.rate_chart(rates) if rates else None,
        prices=None if several else price_chart(markets[0].bars["Close"], trades, pattern),
        most_charted=MOST_TRADES,
        details=[_details(result, run, pattern) for run in result.runs],
        settings=backtest_repeating.config(result),
        command=backtest_repeating.command(result),
        next_command=backtest_repeating.next_command(result),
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
    (market,), (votes,) = result.markets, run.cast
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
