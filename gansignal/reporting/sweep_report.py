"""A sweep, for the terminal and as files."""

from typing import Any

import pandas as pd

from gansignal.reporting import files, market_notes, verdict_report
from gansignal.reporting import sweep_commands as commands
from gansignal.reporting import sweep_tables as tables
from gansignal.reporting import sweep_wording as wording
from gansignal.reporting.formats import Table
from gansignal.reporting.sweep_page import page
from gansignal.study import portfolio
from gansignal.study.sweep.result import SweepResult

_IN_SUMMARY = 100  # rows of the ranking, or scenarios


def terminal(result: SweepResult) -> list[str | Table]:
    """The answer first. The default sweep's fits 24 lines of 100 columns, and the page has the detail."""
    headline = market_notes.headline(result.period.markets)
    if result.all_diverged:
        return [headline, *wording.bad_news(result)]
    parts: list[str | Table] = [headline, *_finding(result)]
    if result.has_scenarios:
        judged = [scenario for scenario in result.scenarios if scenario.verdict]
        parts.append(tables.scenario_table(result, judged))
    parts.append(tables.brief_table(result))
    parts.append(f"{wording.row_sentence(result)} {wording.controls_sentence(result)}".strip())
    if result.years:
        parts.append(wording.walk_sentence(result))
    parts += wording.notes(result)
    if wording.is_worth_following(result):
        parts.append(f"The first row's vote today: {commands.best_vote_command(result)}")
    return parts


def _finding(result: SweepResult) -> list[str]:
    answers = [f"{question} {answer}" for question, answer in wording.answers(result).items()]
    return [*wording.bad_news(result), *answers, *wording.scope(result)]


def output_files(result: SweepResult) -> dict[str, files.Content]:
    written: dict[str, files.Content] = {
        "summary.json": summary(result),
        "settings.toml": files.settings_toml(commands.config(result)),
        "results.csv": files.csv(result.runs),
        "ranking.csv": files.csv(tables.ranking(result)),
        "report.html": page(result),
    }
    if result.years:
        figures = {"net_profit": result.years.net_profit, "recovery_factor": result.years.recovery_factor}
        yearly = pd.DataFrame({name: table.stack() for name, table in figures.items()})
        written["years.csv"] = _by_trial(result, yearly.rename_axis([None, "year"]).reset_index("year"))
    if result.by_market is not None:
        written["markets.csv"] = _by_trial(result, result.by_market)
    return written


def _by_trial(result: SweepResult, rows: pd.DataFrame) -> str:
    """Rows under trials' numbers, after the settings that those stand for."""
    settings = result.grid.table().loc[rows.index].reset_index(drop=True)
    return files.csv(settings.join(rows.reset_index(drop=True)))


def summary(result: SweepResult) -> str:
    markets = {}
    if result.by_market is not None:
        figures = tables.best_by_market(result).to_dict("records")
        markets["markets"] = [
            row | {"data": market.describe()} for row, market in zip(figures, result.markets, strict=True)
        ]
    return files.summary_json(
        "sweep",
        commands.config(result),
        data=portfolio.describe(result.markets),
        run_count=len(result.runs),
        **conclusions(result),
        ranking=tables.ranking(result, result.ranking.index[:_IN_SUMMARY]).to_dict("records"),
        controls=tables.controls(result).to_dict("records"),
        walk_forward=result.years and tables.walk_forward(result),
        **markets,
    )


def conclusions(result: SweepResult) -> dict[str, Any]:
    """Those of summary.json, which Python's callers get too."""
    concluded: dict[str, Any] = {
        "finding": " ".join(_finding(result)),
        "verdict": verdict_report.record(result.verdict),
        "notes": wording.notes(result),
    }
    if result.has_scenarios:
        concluded["scenarios"] = _scenarios(result)
    if result.forward:
        row = result.forward.ranking.loc[[result.best]].to_dict("records")[0]
        concluded["forward"] = {
            "first_bar": result.forward.period.calendar[0].isoformat(),
            "setting": result.grid.label(result.best),
            **row,
            "buy_and_hold_return_pct": float(result.forward.holding["return_pct"]),
            "verdict": verdict_report.record(result.forward.verdict, held_out=True),
        }
    return concluded


def _scenarios(result: SweepResult) -> list[dict[str, Any]]:
    """Of a great many, those that were judged."""
    profits, few = result.ranking["net_profit"], len(result.scenarios) <= _IN_SUMMARY
    return [
        {
            "scenario": scenario.label,
            "leads": scenario is result.leading,
            "best_setting": result.label(scenario.trials[0]),
            "net_profit": float(profits[scenario.trials[0]]),
            "chosen_net_profit": None if scenario.chosen is None else float(profits[scenario.chosen]),
            "verdict": scenario.verdict and verdict_report.record(scenario.verdict),
        }
        for scenario in result.scenarios
        if few or scenario.verdict
    ]
