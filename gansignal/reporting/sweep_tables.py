"""What is said of a sweep, on the terminal and on its page."""

from typing import Any

import pandas as pd

from gansignal.reporting import formats, repeating
from gansignal.reporting.formats import Column, Table
from gansignal.settings import Settings
from gansignal.study.sweep import SweepResult

LEADING = 20


def repeat_settings(result: SweepResult) -> Settings:
    return repeating.with_stand_ins(result.grid.base, result.market, result.has_strategy)


def config(result: SweepResult) -> dict[str, Any]:
    fixed = {
        name: value
        for name, value in repeating.repeatable(repeat_settings(result)).items()
        if name not in result.grid.vary
    }
    return fixed | repeating.repeatable(result.options) | {"vary": result.grid.vary}


def ranking(result: SweepResult, most: int) -> pd.DataFrame:
    grid, best = result.grid, result.ranking.head(most)
    fixed = repeating.command(
        "backtest", *repeating.flags(repeat_settings(result), leaving_out=["schedule", "seed", *grid.axes])
    )
    varied = grid.table().loc[best.index]
    repeat = [
        " ".join([fixed, *(word for name, value in values.items() for word in repeating.flag(name, value))])
        for values in varied.assign(seed=best["median_seed"]).to_dict("records")
    ]
    return varied.join(best).assign(setting=list(map(grid.label, best.index)), command=repeat)


def controls(result: SweepResult) -> pd.DataFrame:
    return result.controls.assign(against=result.controls["against"].map(result.grid.label))


def leaders(result: SweepResult) -> Table:
    """The best settings, and the controls."""
    return Table.of(columns_for(result), records(result, ranking(result, LEADING)))


def records(result: SweepResult, best: pd.DataFrame) -> list[dict[str, Any]]:
    """The ranked settings, then the controls."""
    rows = [row | {"name": f"{i}. {row['setting']}"} for i, row in enumerate(best.to_dict("records"), 1)]
    rows[0] |= {"difference": None}
    rows += [row | {"name": row["control"]} for row in controls(result).to_dict("records")]
    for row in rows:
        row["quartiles"] = " to ".join(
            formats.signed_percent(row[f"return_pct_{end}"]) for end in ("q1", "q3")
        )
        low, high = (formats.points(row[f"difference_{end}"]) for end in ("low", "high"))
        row["paired"] = (
            "" if pd.isna(row["difference"]) else f"{formats.points(row['difference'])} ({low} to {high})"
        )
    return rows


def columns_for(result: SweepResult) -> list[Column]:
    columns = [
        Column("name", "Setting or control"),
        Column(
            "net_profit",
            formats.profit_label(result.market.prices),
            formats.money(result.grid.base.cash, "+"),
        ),
        Column("return_pct", "Return", formats.signed_percent),
        Column("quartiles", "Middle half\nof the seeds"),
        Column("recovery_factor", "Recovery\nfactor", formats.ratio),
        Column("sharpe", "Sharpe", formats.ratio),
        Column("trades", "Trades", formats.count),
        Column("paired", "Difference\n(95% interval)"),
    ]
    troubles = {
        "failed_seeds": "Ruined or\ndiverged",
        "deaf_seeds": "Deaf\nseeds",
        "dropped_orders": "Dropped\norders",
    }
    seen = [key for key in troubles if result.ranking[key].any() or result.controls[key].any()]
    return columns + [Column(key, troubles[key], formats.count) for key in seen]


def legend(result: SweepResult, shown: int) -> str:
    size, rank_by = len(result.grid), result.options.rank_by.replace("_", " ")
    cut = f" The best {shown} of {size:,} are shown; ranking.csv has them all." if shown < size else ""
    deaf = (
        " In a deaf seed the discriminator has stopped responding to its candidate, "
        "most likely from too high an lr or discriminator_decay, or years without a pattern."
    )
    return (
        f"Figures are medians over {len(result.grid.seeds):,} seeds, ranked by {rank_by}, and losers by "
        f"profit.{cut} A difference is in points of mean return, paired bar by bar with the first "
        "setting; a fixed rate is paired with its own schedule."
    ) + deaf * bool(result.ranking["deaf_seeds"].any() or result.controls["deaf_seeds"].any())


def walk_forward(result: SweepResult) -> pd.DataFrame:
    assert result.years
    walk = result.years.walk_forward
    return walk.assign(setting=walk["setting"].map(result.grid.label))


def walk_table(result: SweepResult) -> Table:
    money = formats.money(result.grid.base.cash, "+")
    columns = [
        Column("year", "Year"),
        Column("setting", "Chosen on the\nyears before"),
        Column("net_profit", formats.profit_label(result.market.prices), money),
        Column("recovery_factor", "Recovery\nfactor", formats.ratio),
        Column("median_setting", "Median\nsetting", money),
        Column("buy_and_hold", "Buy-and-hold", money),
    ]
    return Table.of(columns, walk_forward(result).reset_index().to_dict("records"))


def walk_sentence(result: SweepResult) -> str:
    walk, money = walk_forward(result), formats.money(result.grid.base.cash, "+")
    own, mean, held = (money(walk[key].sum()) for key in ("net_profit", "median_setting", "buy_and_hold"))
    return (
        f"Walking forward from {walk.index[0]}, each year with the most profitable setting so far, "
        f"made {own}, against {mean} for the median setting and {held} for buy-and-hold."
    )
