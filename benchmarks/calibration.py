"""How often the verdict claims what is not there, and finds what is: python -m benchmarks.calibration

Each figure is a share of whole sweeps, run as a user would run them. It takes about 25 minutes.
"""

import argparse
import contextlib
from collections.abc import Iterator, Sequence
from typing import Any
from unittest import mock

import pandas as pd

from benchmarks.scorecard import Scorecard
from benchmarks.worlds import HISTORY, PIP, WORLDS, World, closes_of, crosses
from gansignal import Settings, run_sweep
from gansignal.markets.market import Market
from gansignal.signals import Votes
from gansignal.signals.gan import Gan
from gansignal.verdict.luck import YES_LEVEL

NO_COSTS = {"spread_bps": 0, "rollover_spread": False, "swap": False}
TWO_RATES = {"lr": [0.02, 1e-7]}
MARKET_SIGNALS = {"signal": ["momentum", "reversal", "average", "ridge"]}
MOST_FALSE = 0.06


def verdict_of(prices: Any, vary: Any = None, seeds: int = 3, **changes: Any) -> dict[str, Any]:
    """Of a sweep over all but the history of `prices`. Three seeds of ten schedules fill one block."""
    times = (next(iter(prices.values())) if isinstance(prices, dict) else prices).index
    settings = Settings(start=times[HISTORY], **NO_COSTS | changes)
    return run_sweep(prices, settings, vary, seeds=seeds, jobs=1).attrs["verdict"]


def verdict_in(world: World, seed: int, **changes: Any) -> dict[str, Any]:
    return verdict_of(world.prices(seed), world.vary, pip_size=PIP, **(world.settings or {}) | changes)


@contextlib.contextmanager
def shared_training() -> Iterator[None]:
    """The GAN sees closes alone, so worlds that share those need it trained once."""
    train, votes = Gan.cast_all, {}

    def cast_all(market: Market, signals: Sequence[Gan], *rest: Any, **named: Any) -> list[Votes]:
        known = votes.setdefault(market.prices.bars["Close"].to_numpy().tobytes(), {})
        if new := [signal for signal in signals if signal not in known]:
            known.update(zip(new, train(market, new, *rest, **named), strict=True))
        return [known[signal] for signal in signals]

    with mock.patch.object(Gan, "cast_all", cast_all):
        yield


def _show_doubts(table: pd.DataFrame) -> None:
    borderline, first = table["edge_answer"] == "borderline", table["timing_p_value"] < YES_LEVEL
    print(f"         borderline: {borderline.mean():.3f}; passing the first test: {first.mean():.3f}")


def false_claims(seeds: range, card: Scorecard) -> None:
    verdicts: dict[str, list[dict[str, Any]]] = {name: [] for name in WORLDS}
    for seed in seeds:
        with shared_training():
            for name, world in WORLDS.items():
                verdicts[name].append(verdict_in(world, seed))
    for name, world in WORLDS.items():
        table = pd.DataFrame(verdicts[name])
        card.at_most(f"{name}: an edge, in {len(seeds)} sweeps", table["edge"].mean(), MOST_FALSE)
        _show_doubts(table)
        if world.trials_alike:
            card.at_most("  a difference", table["settings_differ"].mean(), MOST_FALSE)
            card.at_most("  forecast skill", table["forecast_skill"].mean(), MOST_FALSE)


def power(seeds: range, card: Scorecard) -> None:
    """Over two years."""
    for pattern, some_seeds, least in (
        ("momentum", seeds[: len(seeds) // 4], 0.9),
        ("weak momentum", seeds, 0.4),
    ):
        table = pd.DataFrame([verdict_of(closes_of(pattern, seed, 2)) for seed in some_seeds])
        card.at_least(f"{pattern}: an edge, in {len(table)} sweeps", table["edge"].mean(), least)
        _show_doubts(table)
        card.at_least("  forecast skill", table["forecast_skill"].mean(), least)


def many_markets(seeds: range, card: Scorecard) -> None:
    """With plain rules and ridge: the GAN would take hours, and the test of markets is the same."""
    for pattern, some_seeds in (("random walk", seeds), ("weak momentum", seeds[: len(seeds) // 2])):
        table = pd.DataFrame([verdict_of(crosses(pattern, seed), MARKET_SIGNALS) for seed in some_seeds])
        what = f"28 crosses, {pattern}: an edge, in {len(table)} sweeps"
        if pattern == "weak momentum":
            card.at_least(what, table["edge"].mean(), 0.9)
            continue
        card.at_most(what, table["edge"].mean(), MOST_FALSE)
        card.at_most("  on the best market", table["best_market"].str["edge"].mean(), MOST_FALSE)
        card.at_most("  a difference", table["settings_differ"].mean(), MOST_FALSE)
        card.at_most("  forecast skill", table["forecast_skill"].mean(), MOST_FALSE)


PARTS = {"worlds": (false_claims, 300), "power": (power, 200), "markets": (many_markets, 200)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--sweeps", type=int, help="for each figure; 300 for the worlds and 200 for the rest")
    parser.add_argument(
        "--first-seed", type=int, default=2000, help="choose levels on other seeds than these"
    )
    options, card = parser.parse_args(), Scorecard()
    for name in options.parts:
        measure, sweeps = PARTS[name]
        measure(range(options.first_seed, options.first_seed + (options.sweeps or sweeps)), card)
    card.finish()


if __name__ == "__main__":
    main()
