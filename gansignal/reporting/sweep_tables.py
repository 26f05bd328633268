"""A sweep's tables, for the terminal, its page and its files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gansignal.reporting import formats
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.sweep_commands import backtest_commands
from gansignal.study.sweeping.result import Scenario, SweepResult
from gansignal.study.sweeping.scenarios import choice_axes, scenario_axes
from gansignal.verdict.judgement import Verdict

Row = dict[str, Any]

_RECOVERY = Column("recovery_factor", "Recovery\nfactor", formats.ratio)
_FORWARD = ["status", "net_profit", "return_pct", "recovery_factor", "rank"]
_TROUBLES = {
    "failed_seeds": "Failed\nseeds",
    "ruined_markets": "Ruined\nmarkets",
    "deaf_seeds": "Deaf\nseeds",
    "dropped_orders": "Dropped\norders",
}


def label(result: SweepResult, trial: int) -> str:
    """Within its scenario."""
    return result.grid.label(trial, choice_axes(result.grid))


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
        table = table.join(result.forward.ranking[_FORWARD].add_prefix("forward_"))
    if result.leading.label:
        table["scenario"] = grid.labels(rows.index.to_numpy(), scenario_axes(grid))
    return table.assign(setting=grid.labels(rows.index.to_numpy()), command=backtest_commands(result, rows))


def controls(result: SweepResult) -> pd.DataFrame:
    return result.controls.assign(against=result.controls["against"].map(result.grid.label))


def ranked_rows(result: SweepResult, trials: np.ndarray) -> list[Row]:
    rows = ranking(result, trials).to_dict("index")
    return [
        _shown(
            row
            | {"name": f"{row['rank']}. {label(result, trial)}"}
            | ({"difference": None} if row["rank"] == 1 else {})
        )
        for trial, row in rows.items()
    ]


def control_rows(result: SweepResult) -> list[Row]:
    return [_shown(row | {"name": row["control"]}) for row in result.controls.to_dict("records")]


def _shown(row: Row) -> Row:
    """With the cells that are made of several figures. A failed run has none that it did not earn."""
    low, high = (row[f"return_pct_{end}"] for end in ("q1", "q3"))
    varies = row["return_pct_min"] != row["return_pct_max"]
    row["quartiles"] = f"{formats.signed_percent(low)} to {formats.signed_percent(high)}" if varies else ""
    low, high = (formats.points(row[f"difference_{end}"]) for end in ("low", "high"))
    row["paired"] = (
        "" if pd.isna(row["difference"]) else f"{formats.points(row['difference'])} ({low} to {high})"
    )
    if row["status"] in ("ruined", "diverged"):
        row["name"] += f" ({row['status']})"
    if row["status"] != "ok":
        row |= dict.fromkeys(["recovery_factor", "sharpe"])
    if row["status"] == "diverged":
        row |= dict.fromkeys(["net_profit", "return_pct", "markets_gaining"])
    return row


def columns_for(result: SweepResult, *, brief: bool = False) -> list[Column]:
    """Those that apply. The `brief` ones fit a terminal."""
    ranking, seeds = result.ranking, len(result.grid.seeds)
    columns = [
        (True, Column("name", "Setting")),
        (True, _profit(result)),
        (True, Column("return_pct", "Return", formats.signed_percent)),
        (seeds > 1, Column("quartiles", "Middle half\nof the seeds")),
        (True, _RECOVERY),
        (not brief or result.options.rank_by == "sharpe", Column("sharpe", "Sharpe", formats.ratio)),
        (True, Column("trades", "Trades", formats.count)),
        (
            len(result.markets) > 1,
            Column("markets_gaining", f"Gains in\n(of {len(result.markets)})", _count_or_blank),
        ),
        (bool(result.forward), Column("forward_return_pct", "Forward\nreturn", _percent_or_blank)),
        (not brief, Column("paired", "Mean difference\n(95% interval)")),
    ]
    for key, heading in _TROUBLES.items():
        seen = key in ranking and (
            ranking[key].any() or (not brief and key in result.controls and result.controls[key].any())
        )
        columns.append((seen and (not brief or key == "failed_seeds"), Column(key, heading, _count_or_blank)))
    return [column for applies, column in columns if applies]


def _count_or_blank(value: Any) -> str:
    return "" if pd.isna(value) else formats.count(value)


def _percent_or_blank(value: Any) -> str:
    return "" if pd.isna(value) else formats.signed_percent(value)


def legend(result: SweepResult, shown: int) -> str:
    size, seeds = len(result.leading.trials), len(result.grid.seeds)
    said = [f"A row is one run, the median of {seeds:,} seeds by profit."] if seeds > 1 else []
    if size > 1:
        said.append(f"Gainers rank by {result.options.rank_by.replace('_', ' ')}, and losers by profit.")
    if shown < size:
        said.append(f"ranking.csv has all {size:,}.")
    return " ".join(said)


def scenario_table(result: SweepResult, scenarios: Sequence[Scenario]) -> Table:
    """How the best setting fares as the costs rise, and each scenario's own best and answers."""
    statuses, returns = result.ranking["status"], result.ranking["return_pct"]
    rows = [
        {
            "name": scenario.label,
            "twin": "not drawn"
            if scenario.twin is None
            else outcome(statuses[scenario.twin], returns[scenario.twin]),
            "best": label(result, scenario.trials[0]),
            "return": outcome(statuses[scenario.trials[0]], returns[scenario.trials[0]]),
        }
        | _answers_in_a_word(scenario.verdict)
        for scenario in scenarios
    ]
    columns = [
        Column("name", "Scenario"),
        Column("twin", f"Return of\n{label(result, result.best)}"),
    ]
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
    rows = [
        result.ranking.loc[result.best].to_dict()
        | {"name": f"{label(result, result.best)}, where it was chosen"},
        result.forward.ranking.loc[result.best].to_dict()
        | {"name": f"{label(result, result.best)}, forward"},
        result.forward.holding.to_dict() | {"name": "buy-and-hold, forward"},
    ]
    shared = {"name", "net_profit", "return_pct", "quartiles", "recovery_factor", "sharpe", "trades"}
    columns = [column for column in columns_for(result) if column.key in shared]
    unpaired = dict.fromkeys(["difference", "difference_low", "difference_high"])
    return Table.of(
        [*columns, Column("rank", "Rank", _count_or_blank)], [_shown(row | unpaired) for row in rows]
    )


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
    return (
        walk.assign(setting=[label(result, trial) for trial in walk["setting"]])
        .reset_index()
        .to_dict("records")
    )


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
