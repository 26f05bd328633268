"""The model on bundled rates, as a check and never to choose by: python -m benchmarks.history"""

import itertools

import numpy as np
import pandas as pd

from benchmarks.casting import cast, parser_for, table_of
from benchmarks.patterns import ENTRY_COST, entries, held
from benchmarks.scorecard import Scorecard
from gansignal import Settings
from gansignal.markets.fixings import ECB
from gansignal.markets.sources import open_market
from gansignal.signals.veto import DEAF_BARS, DEAF_LEAN

SYMBOLS = ("USDJPY", "USDCHF", "GBPUSD", "USDCAD")
PERIODS = {"1974-89": ("1974-01-01", "1989-12-31"), "1995-2017": ("1995-01-01", "2017-12-31")}
SEEDS = 8
SIGNALS = {
    "GAN on trends": {"inputs": "trends", "schedule": "cosine"},
    "GAN on trends, no veto": {"inputs": "trends", "schedule": "cosine", "agreement": "none"},
    "GAN on trends, fixed": {"inputs": "trends"},
    "GAN on changes": {"schedule": "cosine"},
    "ridge on trends": {"signal": "ridge", "inputs": "trends"},
    "ridge on changes": {"signal": "ridge"},
    "momentum": {"signal": "momentum"},
    "average": {"signal": "average"},
}


def sharpe(votes: np.ndarray, closes: np.ndarray) -> float:
    """From daily log returns, after the cost of each entry, and without interest."""
    positions = held(votes[:-1])
    returns = positions * np.diff(np.log(closes)) - ENTRY_COST * entries(positions)
    return returns.mean() / returns.std() * np.sqrt(252)


def trend_trial(period: str, symbol: str) -> dict[str, float | str]:
    start, end = PERIODS[period]
    market = open_market(None, Settings(source="fed", symbol=symbol, start=start, end=end))
    votes = cast(
        market, {(name, seed): SIGNALS[name] | {"seed": seed} for name in SIGNALS for seed in range(SEEDS)}
    )
    closes = market.bars["Close"].to_numpy()
    return {"period": period, "symbol": symbol} | {
        name: np.mean([sharpe(votes[name, seed].vote, closes) for seed in range(SEEDS)]) for name in SIGNALS
    }


def deafness_trial(symbol: str) -> dict[str, float | str]:
    """How many of 16 runs had a deaf discriminator at any time, and the faintest that any of them was."""
    market = open_market(None, Settings(symbol=symbol, start="2005-01-01", end="2025-12-31"))
    choices = itertools.product(("fixed", "cosine"), range(SEEDS))
    runs = cast(market, {(name, seed): {"schedule": name, "seed": seed} for name, seed in choices})
    agreement = pd.DataFrame({key: votes.columns["discriminator"] for key, votes in runs.items()})
    faintest = np.log(agreement / (1 - agreement)).abs().rolling(DEAF_BARS).max().min()
    return {"symbol": symbol, "deaf": (faintest < DEAF_LEAN).sum(), "faintest lean": faintest.min()}


def main() -> None:
    jobs, card = parser_for(__doc__).parse_args().jobs, Scorecard()
    table = table_of(trend_trial, itertools.product(PERIODS, SYMBOLS), jobs).set_index(["period", "symbol"])
    means = table.groupby("period").mean()
    print(table.round(2).to_string(), means.T.round(3).to_string(), sep="\n\n")
    for target in (0.8, 0.86):
        card.at_least("1974-89: the Sharpe ratio on trends", means.loc["1974-89", "GAN on trends"], target)

    deafness = table_of(deafness_trial, zip(ECB.symbols), jobs)
    print(f"the faintest lean on {len(deafness)} pairs: {deafness['faintest lean'].min():.4f}")
    card.at_most("runs of 21 years whose discriminator was ever deaf", deafness["deaf"].sum(), 0)
    card.finish()


if __name__ == "__main__":
    main()
