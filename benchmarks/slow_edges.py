"""What the model earns on weak and slow patterns, and after long noise: python -m benchmarks.slow_edges"""

import itertools

import numpy as np

from benchmarks.casting import cast, dead_band, market_from, parser_for, table_of, with_interval
from benchmarks.patterns import (
    LONG_FIRST,
    SLOW,
    SLOW_NONLINEAR,
    after_noise,
    edge_captured,
    expected_sharpe,
    planted,
)
from benchmarks.scorecard import Scorecard

PEERS = {
    "ridge on trends": {"signal": "ridge", "inputs": "trends"},
    "ridge on changes": {"signal": "ridge"},
    "momentum": {"signal": "momentum"},
    "average": {"signal": "average"},
}
LATE_PATTERNS = ("weak momentum", "sign product", "size", "gate")
NOISE_BARS, LATE_SERIES, LATE_SEEDS = 5200, 2, 8


def slow_trial(pattern: str, seed: int) -> dict[str, float | str]:
    series = planted(pattern, seed)
    models = {
        "trends": {"inputs": "trends", "schedule": "cosine", "seed": seed},
        "trends, fixed": {"inputs": "trends", "seed": seed},
        "changes": {"schedule": "cosine", "seed": seed},
    }
    cast_votes = cast(market_from(series.closes, LONG_FIRST), models | PEERS)
    votes = {name: each.vote for name, each in cast_votes.items()} | {
        "generator alone": cast_votes["trends"].forecast,
        "dead band": dead_band(cast_votes["trends"]),
        "best forecast": np.append(series.best[LONG_FIRST + 1 :], 0),
    }
    return {"pattern": pattern, "seed": seed} | {
        name: expected_sharpe(each, series) for name, each in votes.items()
    }


def late_trial(pattern: str, seed: int) -> dict[str, float | str]:
    """The edge captured in the last year, by the mean over seeds of the networks."""
    series = after_noise(pattern, seed, NOISE_BARS)
    market, first = market_from(series.closes, 0), len(series.closes) - 256
    row: dict[str, float | str] = {"pattern": pattern}
    for name, changes in {"renewed": {}, "not renewed": {"renew_every": 0}}.items():
        runs = cast(market, {each: changes | {"seed": each} for each in range(LATE_SEEDS)}).values()
        generators = [votes.forecast for votes in runs]
        discriminators = [np.sign(votes.forecast) * (votes.columns["discriminator"] - 0.5) for votes in runs]
        for network, sides in {"generator": generators, "discriminator": discriminators}.items():
            row[f"{network}, {name}"] = np.mean(
                [edge_captured(each[first:-1], series, first) for each in sides]
            )
    return row


def main() -> None:
    options = parser_for(__doc__, series=8).parse_args()
    seeds, card = range(options.first_seed, options.first_seed + options.series), Scorecard()
    table = table_of(slow_trial, itertools.product(SLOW | SLOW_NONLINEAR, seeds), options.jobs)
    print(table.drop(columns="seed").groupby("pattern", sort=False).agg(with_interval, digits=2).to_string())
    for title, patterns, target in [("linear", SLOW, 0.9), ("not linear", SLOW_NONLINEAR, 1)]:
        means = table[table["pattern"].isin(patterns)].groupby("seed").mean(numeric_only=True)
        print(f"\n{title}:", *(f"{name} {with_interval(means[name])}" for name in means), sep="\n  ")
        for other in ("ridge on trends", "generator alone", "dead band"):
            print(f"  trends less {other} {with_interval(means['trends'] - means[other])}")
        card.at_least(
            f"{title}: share of ridge's", means["trends"].mean() / means["ridge on trends"].mean(), target
        )

    late = table_of(late_trial, itertools.product(LATE_PATTERNS, seeds[:LATE_SERIES]), options.jobs)
    late = late.groupby("pattern", sort=False).mean()
    print(f"\nafter {NOISE_BARS:,} bars of noise:\n{late.round(2).to_string()}")
    for network in ("generator", "discriminator"):
        card.at_least(f"after noise: the {network}'s edge captured", late[f"{network}, renewed"].mean(), 0.75)
    card.finish()


if __name__ == "__main__":
    main()
