"""What a backtest found, in sentences. Bad news comes first."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gansignal.trading.traded import RUIN_NOTE
from gansignal.verdict.intervals import Interval
from gansignal.wording import said_once, some_of

if TYPE_CHECKING:
    from gansignal.study.outcomes import BacktestResult, Run

_MOST_NAMED = 4


def answer(result: "BacktestResult") -> list[str]:
    """Whatever went wrong, and then whether the best return can be told from zero."""
    tried, best = len(result.signals), result.best
    said = [divergence(result.diverged, tried)] if result.diverged else []
    said += _ruin_sentences(result)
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


def divergence(diverged: Mapping[str, str], tried: int) -> str:
    if len(diverged) == 1:
        return next(iter(diverged.values()))
    which = (
        f"all {tried} schedules" if len(diverged) == tried else f"{len(diverged)} of the {tried} schedules"
    )
    return f"Training diverged under {which} ({_some(diverged)}), so they have no result. Lower lr."


def _some(names: Iterable[str]) -> str:
    return some_of(names, _MOST_NAMED)


class _Ruin(NamedTuple):
    day: str
    market: str


def _ruin_sentences(result: "BacktestResult") -> list[str]:
    by_run = {run.name: ruins for run in result.runs if (ruins := _ruins(run))}
    if not by_run:
        return []
    count = len(result.markets)
    subject = "The account was ruined" if count == 1 else "Sub-accounts were ruined"

    def when(ruins: list[_Ruin]) -> str:
        first = min(ruins)
        where = "" if count == 1 else f"in {len(ruins)} of {count} markets, first {first.market} "
        return f"{where}on {first.day}"

    if len(result.signals) == 1:
        details = when(*by_run.values())
    else:
        listed = _some(f"{name} {when(ruins)}" for name, ruins in by_run.items())
        details = f"under {len(by_run)} of the {len(result.signals)} schedules: {listed}"
    return [f"{subject} {details}. Trading stopped there: lower the lots or the exposure."]


def _ruins(run: "Run") -> list[_Ruin]:
    return [
        _Ruin(f"{traded.market.times[traded.account.ruin_bar[0]]:%Y-%m-%d}", traded.market.prices.name)
        for traded in run.sub_accounts
        if traded.account.ruined[0]
    ]


def _nothing_traded(idle: list["Run"], result: "BacktestResult") -> str:
    where = "" if len(idle) == len(result.signals) else f" under {_some(run.name for run in idle)}"
    strongest = max(int(np.abs(votes.vote).max()) for run in idle for votes in run.market_votes)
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
