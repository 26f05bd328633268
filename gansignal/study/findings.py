"""What a backtest found, in sentences. Bad news comes first."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gansignal.markets.market import Market
from gansignal.trading.traded import RUIN_NOTE
from gansignal.verdict.intervals import Interval

if TYPE_CHECKING:
    from gansignal.study.outcomes import BacktestResult, Run

_MOST_NAMED = 4


def answer(result: "BacktestResult") -> list[str]:
    """Whatever went wrong, and then whether the best return can be told from zero."""
    tried, best = len(result.signals), result.best
    said = [divergence(result.diverged, tried)] if result.diverged else []
    said += _ruin(result)
    if idle := [run for run in result.runs if not run.figures["trades"]]:
        said.append(_nothing_traded(idle, result))
    if best.interval:
        said.append(_return(best, best.interval, tried))
    return said


def remarks(result: "BacktestResult") -> list[str]:
    """How firm the best return is, and each run's notes. One that several runs share is said once."""
    best, cash, said = result.best, result.settings.cash, []
    if best.interval and best.other_seeds:
        returns = 100 * np.array(best.other_seeds) / cash
        if len(sound := returns[~np.isnan(returns)]):
            lost = f", and {len(returns) - len(sound)} diverged" if len(sound) < len(returns) else ""
            span = f"from {sound.min():+z.1f}% to {sound.max():+z.1f}%"
            said.append(f"Under {len(returns)} other seeds it returned {span}{lost}.")
        else:
            said.append(f"All {len(returns)} other seeds diverged.")
    if best.interval and best.filled_late is not None:
        said.append(
            f"With every order filled one bar later, it returned {100 * best.filled_late / cash:+z.1f}%."
        )
    already = " ".join(answer(result))
    notes = {
        run.name: [note for note in run.notes if note not in already and RUIN_NOTE not in note]
        for run in result.runs
    }
    return said + said_once(notes)


def said_once(
    notes: Mapping[str, Iterable[str]], heading: Callable[[list[str]], str] = lambda names: f"{some(names)}:"
) -> list[str]:
    """Each different note, after the names of those that have it, unless all do."""
    holders: dict[str, list[str]] = {}
    for name, its_notes in notes.items():
        for note in its_notes:
            holders.setdefault(note, []).append(name)
    return [
        note if len(names) == len(notes) else f"{heading(names)} {note}" for note, names in holders.items()
    ]


def divergence(diverged: Mapping[str, str], tried: int) -> str:
    if len(diverged) == 1:
        return next(iter(diverged.values()))
    which = (
        f"all {tried} schedules" if len(diverged) == tried else f"{len(diverged)} of the {tried} schedules"
    )
    return f"Training diverged under {which} ({some(diverged)}), so they have no result. Lower lr."


def some(names: Iterable[str]) -> str:
    listed = list(names)
    more = len(listed) - _MOST_NAMED
    return ", ".join(listed) if more <= 1 else f"{', '.join(listed[:_MOST_NAMED])} and {more} more"


def _ruin(result: "BacktestResult") -> list[str]:
    ruins = {run.name: _ruins(run, result.markets) for run in result.runs}
    ruins = {name: days for name, days in ruins.items() if days}
    if not ruins:
        return []
    if len(result.markets) == 1:
        subject, places = "The account was ruined", {name: f"on {days[0][0]}" for name, days in ruins.items()}
    else:
        subject = "Sub-accounts were ruined"
        places = {
            name: f"in {len(days)} of {len(result.markets)} markets, first {days[0][1]} on {days[0][0]}"
            for name, days in ruins.items()
        }
    if len(result.signals) == 1:
        where = f" {next(iter(places.values()))}"
    else:
        listed = some(f"{name} {place}" for name, place in places.items())
        where = f" under {len(places)} of the {len(result.signals)} schedules: {listed}"
    return [f"{subject}{where}. Trading stopped there: lower the lots or the exposure."]


def _ruins(run: "Run", markets: Sequence[Market]) -> list[tuple[str, str]]:
    """The day and the market of each, earliest first."""
    return sorted(
        (f"{market.times[part.account.ruin_bar[0]]:%Y-%m-%d}", market.prices.name)
        for market, part in zip(markets, run.parts, strict=True)
        if part.account.ruined[0]
    )


def _nothing_traded(idle: list["Run"], result: "BacktestResult") -> str:
    where = "" if len(idle) == len(result.signals) else f" under {some(run.name for run in idle)}"
    strongest = max(int(np.abs(cast.vote).max()) for run in idle for cast in run.cast)
    if 0 < strongest < result.settings.open_threshold:
        threshold = f"{result.settings.open_threshold:g}"
        why = f"The strongest vote was {strongest}, and open_threshold is {threshold}: lower it."
    else:
        why = " ".join(idle[0].notes) or "The rules placed no order on these votes."
    return f"Nothing traded{where}. {why}"


def _return(best: "Run", interval: Interval, tried: int) -> str:
    subject = (
        f"The best of {tried} schedules, {best.name},"
        if tried > 1
        else f"The {best.name} {best.signal.heading}"
    )
    allowance = ", allowing for that choice," if tried > 1 else ""
    if not interval.excludes_zero:
        finding = "it cannot be told from zero"
    elif interval.estimate > 0:
        finding = "it is above zero, though the market's drift may explain it, which a sweep tests"
    else:
        finding = "it is below zero"
    span = f"Its 95% interval{allowance} is {interval}"
    return f"{subject} returned {interval.estimate:+.1f}%. {span}, so {finding}."
