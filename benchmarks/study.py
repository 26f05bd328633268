"""Runs the study and writes docs/results.md: python -m benchmarks.study METATRADER_DAILY_EURJPY.csv"""

import argparse
import dataclasses
import statistics
import tomllib
from pathlib import Path

import pandas as pd

from gansignal import Settings
from gansignal.markets.sources import open_markets
from gansignal.reporting import formats, market_notes, sweep_tables, sweep_wording, verdict_report
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.terminal import progress
from gansignal.schedules import SCHEDULES
from gansignal.settings import SweepSettings
from gansignal.settings.users_object import UsersObject
from gansignal.signals.gan import RIVALS
from gansignal.study.sweep.axes import make_grid
from gansignal.study.sweep.result import SweepResult
from gansignal.study.sweep.stages import sweep
from gansignal.study.sweep.store import Store, open_store

ROOT = Path(__file__).parent.parent
METHOD = """\
## Method

This page is the output of `python -m benchmarks.study FILE`, where FILE is a MetaTrader 5 export of daily
EURJPY bars. The one used here is `currency_data/EURJPY_Daily.csv` of the GitHub repository
Aliyansayz/FxML_Research_v1. Settings and [costs](costs.md) are the defaults, and no default was chosen on
these prices. [verdict.md](verdict.md) explains the tests, and [sweeps.md](sweeps.md) the controls.

A row is one run, its median seed's. A difference is in points of summed bar returns, averaged over the
seeds and paired bar by bar with the first setting; a fixed rate is paired with its own schedule. Its
interval allows for all the comparisons. An error is the forecast's squared one, in percent of that of a
forecast of no change."""

hundredths = formats.number("z.2f")


class Study:
    """Sweeps of the same markets. They share one store, so nothing is trained twice."""

    def __init__(self, settings: Settings, seeds: int, store: Store) -> None:
        self.settings, self.seeds, self.store = settings, seeds, store
        self.markets = open_markets(None, settings)

    def sweep(self, vary: dict, **options) -> SweepResult:
        chosen = SweepSettings(vary=vary, seeds=self.seeds, **{"controls": False} | options)
        with progress() as stages:
            return sweep(self.markets, make_grid(self.settings, chosen), chosen, None, self.store, stages)

    def rates(self, schedule: str | UsersObject) -> tuple[float, ...]:
        return dataclasses.replace(self.settings, schedule=schedule).rates

    def level_twins(self) -> dict[str, UsersObject]:
        """For each schedule whose rate changes, a fixed rate at its mean."""

        def twin(name: str) -> UsersObject:
            mean = statistics.fmean(self.rates(name))
            return UsersObject(lambda epoch, epochs, lr: mean, f"fixed at {name}'s mean")

        return {name: twin(name) for name in SCHEDULES if len(set(self.rates(name))) > 1}


def markdown(table: Table) -> str:
    labels = [label.replace("\n", " ") for label in table.labels]
    rows = [labels, ["---"] + ["--:"] * (len(labels) - 1), *table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def section(title: str, result: SweepResult) -> str:
    rows = sweep_tables.ranked_rows(result, result.leading.trials) + sweep_tables.control_rows(result)
    parts = [
        f"## {title}",
        " ".join(
            [
                f"{market_notes.headline(result.markets)}: {result.grid.describe()}.",
                *market_notes.cost_notes(result.markets, result.grid.base),
            ]
        ),
        *sweep_wording.bad_news(result),
        "\n".join(f"- **{question}** {answer}" for question, answer in sweep_wording.answers(result).items()),
        markdown(Table.of(sweep_tables.columns_for(result), rows)),
    ]
    if result.years:
        parts.append(sweep_wording.walk_sentence(result))
    return "\n\n".join(parts)


def shapes(study: Study, twins: dict[str, UsersObject]) -> pd.DataFrame:
    """Each schedule against its twin, allowing for the other such pairs."""
    rows = []
    for name, twin in twins.items():
        pair = study.sweep({"schedule": [name, twin]}, tried=len(twins) - 1)
        errors = pair.ranking["forecast_error_pct"].sort_index()
        rows.append(
            {
                "schedule": name,
                "rate": study.rates(twin)[0],
                "error": errors[0],
                "twin_error": errors[1],
                "forecasts": pair.verdict.skill.differences.answer,
                "profits": pair.verdict.differences.answer,
            }
        )
    return pd.DataFrame(rows).sort_values("rate")


def shape_table(pairs: pd.DataFrame) -> Table:
    error = formats.number(".2f", "%")
    columns = [
        Column("schedule", "Schedule"),
        Column("rate", "Mean rate", formats.number(".3g")),
        Column("error", "Its error", error),
        Column("twin_error", "Error at that rate, fixed", error),
        Column("forecasts", "Forecasts differ"),
        Column("profits", "Profits differ"),
    ]
    return Table.of(columns, pairs.to_dict("records"))


def on_forecasts(result: SweepResult) -> str:
    skill = result.verdict.skill
    best, worst = skill.chain[0], skill.chain[-1]
    beats = {"yes": "The best beats", "borderline": "The best may beat", "no": "None surely beats"}[
        skill.answer
    ]
    return (
        f"{skill.differences.answer.capitalize()}. The error runs from {best.error_pct:.2f}% of that of "
        f"a forecast of no change, under {best.forecaster}, to {worst.error_pct:.2f}%, under "
        f"{worst.forecaster}. {beats} no change."
    )


def on_profit(result: SweepResult, years: float) -> str:
    ranking, first = result.ranking, result.grid.label(result.best)
    answer = {"yes": "Yes", "borderline": "Borderline", "no": "Not that these prices can show"}
    widest, at_most = (
        ranking[columns].abs().max(axis=None) / years
        for columns in (["difference"], ["difference_low", "difference_high"])
    )
    edge = {"yes": "has an edge", "borderline": "has a borderline edge", "no": "has no edge"}
    return (
        f"{answer[result.verdict.differences.answer]}. The widest gap from {first}, which ranks first, is "
        f"{hundredths(widest)} points of return a year, and with 95% confidence none is over "
        f"{hundredths(at_most)}. The strongest case {edge[result.verdict.edge.answer]}, and the schedules "
        f"returned {formats.signed_percent(ranking['return_pct'].min())} to "
        f"{formats.signed_percent(ranking['return_pct'].max())} in all."
    )


def on_shape(pairs: pd.DataFrame, sizes: SweepResult) -> str:
    size_answer, errors = sizes.verdict.skill.differences.answer, sizes.ranking["forecast_error_pct"]
    by_size, by_shape = errors.max() - errors.min(), (pairs["error"] - pairs["twin_error"]).abs().max()
    answer = {
        (True, True): f"Both, and the {'size' if by_size > by_shape else 'shape'} more",
        (True, False): "The size",
        (False, True): "The shape",
        (False, False): "Neither, that these prices can show",
    }[size_answer == "yes", (pairs["forecasts"] == "yes").any()]
    return (
        f"{answer}. Fixed rates at the schedules' means lie up to {hundredths(by_size)} points of error "
        f"apart, and a schedule lies at most {hundredths(by_shape)} from the fixed rate at its own mean. Of "
        f"those {len(pairs)} pairs, {(pairs['forecasts'] == 'yes').sum()} surely differ in error, and "
        f"{(pairs['profits'] == 'yes').sum()} in profit."
    )


def on_rules(result: SweepResult) -> str:
    rules = result.controls.set_index("control").loc[list(RIVALS)]
    beaten, ahead = rules.index[rules["difference_high"] < 0], rules.index[rules["difference_low"] > 0]
    answer = "Yes" if len(beaten) == len(rules) else "Not all of them" if len(beaten) else "No"
    returns = ", ".join(
        f"{name} {formats.signed_percent(value)}" for name, value in rules["return_pct"].items()
    )
    best = formats.signed_percent(result.ranking["return_pct"].iloc[0])
    sure = [
        f"is surely {side} {', '.join(names)}"
        for side, names in (("ahead of", beaten), ("behind", ahead))
        if len(names)
    ]
    return (
        f"{answer}. Its best schedule returned {best}, "
        f"against {returns}. It {' and '.join(sure) or 'cannot be told from any of them'}."
    )


def all_pairs(study: Study) -> tuple[str, str]:
    """The answers, and the section that they rest on."""
    twins = study.level_twins()
    # Every training at once, which fills the lanes. The sweeps below only trade its votes.
    study.sweep({"schedule": [*SCHEDULES, *twins.values()], "agreement": [study.settings.agreement, "none"]})
    result = study.sweep({"schedule": "all"}, controls=True)
    pairs, sizes = shapes(study, twins), study.sweep({"schedule": ["fixed", *twins.values()]})
    calendar = result.period.calendar
    answers = {
        "Does the schedule change the forecast?": on_forecasts(result),
        "Does it change the profit?": on_profit(result, (calendar[-1] - calendar[0]).days / 365.25),
        "Is it the shape of the rate, or its size?": on_shape(pairs, sizes),
        "Does the GAN beat a plain rule?": on_rules(result),
    }
    years = f"{calendar[0].year} to {calendar[-1].year}"
    opening = [
        f"On {len(study.markets)} currency pairs from {years}, at the ECB's fixings, with spread and swap:",
        "\n".join(f"- **{question}** {answer}" for question, answer in answers.items()),
    ]
    details = [
        section(f"All pairs, {years}", result),
        "### From rate to profit",
        markdown(verdict_report.page_part(result.verdict).chain),
        "### Shape or size",
        markdown(shape_table(pairs)),
    ]
    return "\n\n".join(opening), "\n\n".join(details)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("broker_file")
    parser.add_argument("--seeds", type=int, default=5, help="over all pairs; 5 fill three blocks of lanes")
    parser.add_argument("--config", type=Path, help="settings for every sweep, to try a smaller model")
    parser.add_argument("--out", type=Path, default=ROOT / "docs/results.md")
    options = parser.parse_args()
    common = tomllib.loads(options.config.read_text()) if options.config else {}
    article = tomllib.loads((ROOT / "strategies/article.toml").read_text())

    sections = []
    for title, changes in {
        "EURJPY in 2023, on the bundled rates": {},
        "EURJPY in 2023, on a broker's bars": {
            "data": options.broker_file,
            "start": "2023-01-01",
            "end": "2023-12-31",
        },
        "EURJPY in 2023, with the article's model": article,
    }.items():
        with open_store(None, {}) as store:
            study = Study(Settings(**common | changes), SweepSettings.seeds, store)
            sections.append(section(title, study.sweep({"schedule": "all"}, controls=True)))
    with open_store(None, {}) as store:
        settings = Settings(**common | {"symbol": "all", "start": "2005-01-01", "end": "2025-12-31"})
        answers, details = all_pairs(Study(settings, options.seeds, store))
    options.out.write_text("\n\n".join(["# Results", answers, METHOD, *sections, details]) + "\n", "utf-8")


if __name__ == "__main__":
    main()
