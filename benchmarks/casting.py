"""What the learning benchmarks share: votes on made-up closes, and their figures."""

import argparse
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from gansignal import Settings
from gansignal.markets.market import Market
from gansignal.markets.sources import open_market
from gansignal.signals import Votes, cast_votes, signal_for


def market_from(closes: pd.Series, first: int) -> Market:
    return open_market(closes, Settings(start=closes.index[first]))


def cast(market: Market, choices: Mapping[Any, Mapping[str, Any]]) -> dict[Any, Votes]:
    """The votes under each choice of settings, on one core. Those that can train side by side do."""
    signals = [signal_for(Settings(**changes)) for changes in choices.values()]
    return dict(zip(choices, cast_votes(market, signals, jobs=1), strict=True))


def dead_band(votes: Votes) -> np.ndarray:
    """The generator's sides, without as many of its faintest forecasts as the veto stopped."""
    stopped = (votes.columns["agrees"] == 0).sum()
    return np.sign(votes.forecast) * (np.abs(votes.forecast).argsort().argsort() >= stopped)


def parser_for(description: str, series: int | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--jobs", type=int, help="processes; one a core by default")
    if series:
        parser.add_argument("--series", type=int, default=series, help="for each pattern")
        parser.add_argument("--first-seed", type=int, default=1000, help="choose defaults on other seeds")
    return parser


def table_of(trial: Callable[..., dict[str, Any]], cases: Iterable[tuple], jobs: int | None) -> pd.DataFrame:
    with ProcessPoolExecutor(jobs) as pool:
        return pd.DataFrame(pool.map(trial, *zip(*cases, strict=True)))


def with_interval(values: pd.Series, digits: int = 3) -> str:
    return f"{values.mean():.{digits}f} ± {1.96 * values.sem():.{digits}f}"
