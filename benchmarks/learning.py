"""What the default model learns of planted patterns, beside two peers: python -m benchmarks.learning"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.patterns import CORE, FIRST, LAST, WIDER, edge_captured, planted
from benchmarks.scorecard import Scorecard
from gansignal import Settings
from gansignal.learning.gan import train
from gansignal.learning.samples import scaled_changes
from gansignal.learning.training import Training
from gansignal.optimizers import OPTIMIZERS
from gansignal.signals.veto import votes_of

LAGS, REFIT_EVERY = 5, 15
WINDOWS = (250, 750)  # the model's samples in an epoch, and all that it may draw them from


def peer_votes(closes: np.ndarray, window: int) -> dict[str, np.ndarray]:
    changes = scaled_changes(closes)[0].astype(float)
    inputs = np.lib.stride_tricks.sliding_window_view(
        np.pad(changes, (LAGS, 0)), LAGS
    )  # row k forecasts bar k
    ones = np.column_stack([inputs, np.ones(len(inputs))])
    squares, forest = [], []
    for bar in range(FIRST, LAST + 1):
        known = slice(max(LAGS + 1, bar + 1 - window), bar + 1)
        squares.append(ones[bar + 1] @ np.linalg.lstsq(ones[known], changes[known])[0])
        if (bar - FIRST) % REFIT_EVERY == 0:
            model = RandomForestRegressor(60, min_samples_leaf=10, random_state=0).fit(
                inputs[known], changes[known]
            )
            forest.extend(model.predict(inputs[bar + 1 : min(bar + REFIT_EVERY, LAST) + 2][:REFIT_EVERY]))
    return {f"least squares {window}": np.array(squares), f"forest {window}": np.array(forest)}


def trial(pattern: str, seed: int, with_peers: bool) -> dict[str, float | str]:
    series = planted(pattern, seed)
    closes = series.closes.to_numpy()[: LAST + 1]
    runs = [
        Training.of(Settings(seed=seed, schedule="cosine")),
        *(Training.of(Settings(seed=seed + i)) for i in range(8)),
    ]
    outputs = train(closes, FIRST, runs)
    model = votes_of(outputs, range(1, 2), "direction")
    side, conviction = np.sign(model.columns["generator"] - 50), np.abs(model.columns["generator"] - 50)
    stopped = model.columns["agrees"] == 0
    banded = conviction.argsort().argsort() < stopped.sum()  # a dead band that stops as many
    right = side * series.returns[FIRST + 1 : LAST + 2] > 0
    row = {
        "pattern": pattern,
        "bars": len(side),
        "long": (model.vote > 0).sum(),
        "short": (model.vote < 0).sum(),
    }
    row |= {
        "stopped": stopped.sum(),
        "right": right.sum(),
        "stopped right": right[stopped].sum(),
        "banded right": right[banded].sum(),
    }
    if pattern == "random walk":
        return row
    votes = {
        "model": model.vote,
        "generator alone": side,
        "dead band": side * ~banded,
        "cosine": votes_of(outputs, range(1), "direction").vote,
        "ensemble 8": votes_of(outputs, range(1, 9), "direction").vote,
    }
    for window in WINDOWS if with_peers else ():
        votes |= peer_votes(closes, window)
    return row | {name: edge_captured(own, series) for name, own in votes.items()}


def optimizer_trial(optimizer: str, seed: int) -> float:
    series = planted("momentum", seed)
    outputs = train(
        series.closes.to_numpy()[: LAST + 1], FIRST, [Training.of(Settings(optimizer=optimizer, seed=seed))]
    )
    return edge_captured(votes_of(outputs, range(1), "direction").vote, series)


def with_interval(values: pd.Series, digits: int = 3) -> str:
    return f"{values.mean():.{digits}f} ± {1.96 * values.sem():.{digits}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=32, help="for each pattern; five times as many walks")
    parser.add_argument(
        "--first-seed", type=int, default=1000, help="choose defaults on other seeds than these"
    )
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.series)
    trials = [(pattern, seed, not options.no_peers) for pattern in CORE | WIDER for seed in seeds]
    trials += [("random walk", seeds.start + i, False) for i in range(5 * options.series)]
    with ProcessPoolExecutor() as pool:
        table = pd.DataFrame(pool.map(trial, *zip(*trials, strict=True)))
        optimizers = {
            name: pd.Series(pool.map(optimizer_trial, [name] * len(seeds), seeds)) for name in OPTIMIZERS
        }

    learners = list(table.columns[table.columns.get_loc("model") :])
    table["series"] = table.groupby("pattern").cumcount()
    walks, found = table[table["pattern"] == "random walk"], table[table["pattern"] != "random walk"]
    print(found.groupby("pattern", sort=False)[learners].agg(with_interval, digits=2).to_string())
    card = Scorecard()
    for title, patterns in {"six patterns": CORE, "wider set": WIDER}.items():
        own = found[found["pattern"].isin(patterns)]
        means, counts = own.groupby("series")[learners].mean(), own.sum(numeric_only=True)
        print(f"\n{title}:", *(f"{name} {with_interval(means[name])}" for name in learners), sep="\n  ")
        print(f"  model less dead band {with_interval(means['model'] - means['dead band'], 4)}")
        print(f"  model less generator alone {with_interval(means['model'] - means['generator alone'], 4)}")
        passed = (counts["right"] - counts["stopped right"]) / (counts["bars"] - counts["stopped"])
        stopped, banded = (counts[f"{name} right"] / counts["stopped"] for name in ("stopped", "banded"))
        print(
            f"  stops {counts['stopped'] / counts['bars']:.1%}; right when passed {passed:.1%}, "
            f"when stopped {stopped:.1%}, when the dead band stops {banded:.1%}"
        )
        card.at_least(f"{title}: right when passed, less when stopped", passed - stopped, 0)
        card.at_least(f"{title}: lead over the dead band", (means["model"] - means["dead band"]).mean(), 0)
        if title == "six patterns":
            card.at_least("six patterns: edge captured", means["model"].mean(), 0.85)
        elif not options.no_peers:
            card.at_least(
                "wider set: lead over the best peer",
                means["model"].mean() - means[learners[-4:]].mean().max(),
                0,
            )

    shares = walks[["right", "long", "short", "stopped"]].div(walks["bars"], axis=0)
    print("\nrandom walks:", *(f"{name} {with_interval(shares[name])}" for name in shares), sep="\n  ")
    card.at_least("random walks: share stopped", shares["stopped"].mean(), 0.1)
    for name, captured in optimizers.items():
        card.at_least(f"momentum under {name} ({with_interval(captured, 2)})", captured.mean(), 0.75)
    card.finish()


if __name__ == "__main__":
    main()
