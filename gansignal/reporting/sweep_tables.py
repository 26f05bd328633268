"""A sweep's tables, for the terminal, its page and its files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gansignal.reporting import formats
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.sweep_commands import backtest_commands
from gansignal.study.sweep.result import Scenario, SweepResult
from gansignal.verdict.judgement import Verdict

Row = dict[str, Any]

_FIRST_ROWS = 3  # on the terminal
_RECOVERY = Column("recovery_factor", "Recovery\nfactor", formats.ratio)
_FORWARD_FIGURES = ["status", "net_profit", "return_pct", "recovery_factor", "rank"]
_TROUBLES = {
    "failed_seeds": "Failed\nseeds",
    "ruined_markets": "Ruined\nmarkets",
    "deaf_seeds": "Deaf\nseeds",
    "dropped_orders": "Dropped\norders",
}


def money(result: SweepResult) -> formats.Format:
    return formats.money(result.grid.settings(result.best).cash, "+")


def _profit(result: SweepResult) -> Column:
    return Column("net_profit", formats.profit_label(result.markets), money(result))


def outcome(status: str, return_pct: float) -> str:
    return formats.signed_percent(return_pct) if status == "ok" else status


def ranking(result: SweepResult, trials: Sequence[int] | np.ndarray | None = None) -> pd.DataFrame:
    """The rows of ranking.csv, or those of some trials."""
    grid, rows = result.grid, result.ranking if trials is None else result.ranking.loc[trials]
    varied = grid.table().loc[rows.index]
    table = varied.join(rows)
    if result.forward:
        table = table.join(result.forward.ranking[_FORWARD_FIGURES].add_prefix("forward_"))
    if result.has_scenarios:
        table["scenario"] = grid.labels(rows.index.to_numpy(), grid.scenario_axes)
    return table.assign(setting=grid.labels(rows.index.to_numpy()), command=backtest_commands(result, rows))


def controls(result: SweepResult) -> pd.DataFrame:
    return result.controls.assign(against=result.controls["against"].map(result.grid.label))


def ranked_rows(result: SweepResult, trials: np.ndarray) -> list[Row]:
    rows = ranking(result, trials).to_dict("index")
    for trial, row in rows.items():
        row["name"] = f"{row['rank']}. {result.label(trial)}"
        if row["rank"] == 1:  # the others' differences are from this one
            row["difference"] = None
    return list(map(_with_cells, rows.values()))


def control_rows(result: SweepResult) -> list[Row]:
    return [_with_cells(row | {"name": row["control"]}) for row in result.controls.to_dict("records")]


def _with_cells(row: Row) -> Row:
    """Adds the cells that are made of several figures. A failed run has none that it did not earn."""
    low, high = (row[f"return_pct_{end}"] for end in ("q1", "q3"))
    varies = row["return_pct_min"] != row["return_pct_max"]
    row["quartiles"] = f"{formats.signed_percent(low)} to {formats.signed_percent(high)}" if varies else ""
    row["paired"] = ""
    if pd.notna(row.get("difference")):
        mean, low, high = (formats.points(row[f"difference{end}"]) for end in ("", "_low", "_high"))
        row["paired"] = f"{mean} ({low} to {high})"
    if row["status"] in ("ruined", "diverged"):
        row["name"] += f" ({row['status']})"
    if row["status"] != "ok":
        row |= dict.fromkeys(["recovery_factor", "sharpe"])
    if row["status"] == "diverged":
        row |= dict.fromkeys(["net_profit", "return_pct", "markets_gaining"])
    return row


def columns_for(result: SweepResult) -> list[Column]:
    """Those of the ranking that apply to this sweep."""
    market_count = len(result.markets)
    columns = [
        (True, Column("name", "Setting")),
        (True, _profit(result)),
        (True, Column("return_pct", "Return", formats.signed_percent)),
        (len(result.grid.seeds) > 1, Column("quartiles", "Middle half\nof the seeds")),
        (True, _RECOVERY),
        (True, Column("sharpe", "Sharpe", formats.ratio)),
        (True, Column("trades", "Trades", formats.count)),
        (market_count > 1, Column("markets_gaining", f"Gains in\n(of {market_count})", _count_or_blank)),
        (bool(result.forward), Column("forward_return_pct", "Forward\nreturn", _percent_or_blank)),
        (True, Column("paired", "Mean difference\n(95% interval)")),
    ]
    for key, heading in _TROUBLES.items():
        seen = any(key in table and table[key].any() for table in (result.ranking, result.controls))
        columns.append((seen, Column(key, heading, _count_or_blank)))
    return [column for applies, column in columns if applies]


def brief_table(result: SweepResult) -> Table:
    """For the terminal: the first few rows, and the last to show the range, under one line of headings."""
    headings = {
        "name": "Setting",
        "net_profit": f"Profit ({formats.currency(result.markets)})",
        "return_pct": "Return",
        "quartiles": "Seed quartiles",
        "recovery_factor": "Recovery",
        "trades": "Trades",
        "markets_gaining": "Markets up",
        "forward_return_pct": "Forward",
        "failed_seeds": "Failed seeds",
    } | ({"sharpe": "Sharpe"} if result.options.rank_by == "sharpe" else {})
    columns = [
        column._replace(label=headings[column.key])
        for column in columns_for(result)
        if column.key in headings
    ]
    trials = result.leading.trials
    return Table.of(columns, ranked_rows(result, np.append(trials[:-1][:_FIRST_ROWS], trials[-1])))


def _count_or_blank(value: Any) -> str:
    return "" if pd.isna(value) else formats.count(value)


def _percent_or_blank(value: Any) -> str:
    return "" if pd.isna(value) else formats.signed_percent(value)


def scenario_table(result: SweepResult, scenarios: Sequence[Scenario]) -> Table:
    """How the best setting fares as the costs rise, and each scenario's own best and answers."""
    statuses, returns = result.ranking["status"], result.ranking["return_pct"]

    def outcome_of(trial: int | None) -> str:
        return "not drawn" if trial is None else outcome(statuses[trial], returns[trial])

    rows = [
        {
            "name": scenario.label,
            "chosen": outcome_of(scenario.chosen),
            "best": result.label(scenario.trials[0]),
            "return": outcome_of(scenario.trials[0]),
        }
        | _answers_in_a_word(scenario.verdict)
        for scenario in scenarios
    ]
    columns = [Column("name", "Scenario"), Column("chosen", f"Return of\n{result.label(result.best)}")]
    if len(result.leading.trials) > 1 or result.options.sample:
        columns += [Column("best", "Best there"), Column("return", "Its\nreturn")]
        columns.append(Column("differ", "Settings\ndiffer"))
    return Table.of([*columns, Column("edge", "Edge")], rows)


def _answers_in_a_word(verdict: Verdict | None) -> dict[str, str]:
    if verdict is None:
        return {"differ": "", "edge": ""}
    findings = {"differ": verdict.differences, "edge": verdict.edge}
    return {question: finding.answer if finding else "no" for question, finding in findings.items()}


def forward_table(result: SweepResult) -> Table:
    assert result.forward
    best = result.label(result.best)
    figures = {
        f"{best}, where it was chosen": result.ranking.loc[result.best],
        f"{best}, forward": result.forward.ranking.loc[result.best],
        "buy-and-hold, forward": result.forward.holding,
    }
    rows = [_with_cells(row.to_dict() | {"name": name}) for name, row in figures.items()]
    shared = {"name", "net_profit", "return_pct", "quartiles", "recovery_factor", "sharpe", "trades"}
    columns = [column for column in columns_for(result) if column.key in shared]
    return Table.of([*columns, Column("rank", "Rank", _count_or_blank)], rows)


def best_by_market(result: SweepResult) -> pd.DataFrame:
    """The best row's run in each market, and how many of its scenario's settings gain there."""
    assert result.by_market is not None
    rivals = result.by_market.loc[result.leading.trials]
    gaining = (rivals["net_profit"] > 0).groupby(rivals["symbol"]).sum()
    best = result.by_market.loc[result.best].reset_index(drop=True)
    return best.assign(settings_gaining=best["symbol"].map(gaining))


def market_table(result: SweepResult) -> Table:
    columns = [
        Column("symbol", "Market"),
        Column("status", "Status"),
        _profit(result),
        Column("return_pct", "Return", formats.signed_percent),
        _RECOVERY,
        Column("trades", "Trades", formats.count),
        Column("settings_gaining", f"Settings that gain\n(of {len(result.leading.trials):,})", formats.count),
    ]
    return Table.of(columns, best_by_market(result).to_dict("records"))


def walk_forward(result: SweepResult) -> list[Row]:
    assert result.years
    walk = result.years.walk_forward
    return walk.assign(setting=list(map(result.label, walk["setting"]))).reset_index().to_dict("records")


def walk_table(result: SweepResult) -> Table:
    columns = [
        Column("year", "Year"),
        Column("setting", "Chosen on the\nyears before"),
        _profit(result),
        _RECOVERY,
        Column("median_setting", "Median\nsetting", money(result)),
        Column("buy_and_hold", "Buy-and-hold", money(result)),
    ]
    return Table.of(columns, walk_forward(result))
