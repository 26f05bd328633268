"""What the default model learns of planted patterns, beside two peers: python -m benchmarks.learning"""

import itertools

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks.casting import cast, dead_band, market_from, parser_for, table_of, with_interval
from benchmarks.patterns import CORE, FIRST, LAST, WIDER, edge_captured, planted
from benchmarks.scorecard import Scorecard
from gansignal.optimizers import OPTIMIZERS
from gansignal.signals.inputs import scaled_changes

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
    closes = series.closes.iloc[: LAST + 1]
    choices = {"model": {}, "cosine": {"schedule": "cosine"}, "ensemble 8": {"ensemble": 8}}
    runs = cast(market_from(closes, FIRST), {name: choices[name] | {"seed": seed} for name in choices})
    model = runs["model"]
    side, stopped, banded = np.sign(model.forecast), model.columns["agrees"] == 0, dead_band(model) == 0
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
        **{name: run.vote for name, run in runs.items()},
        "generator alone": side,
        "dead band": dead_band(model),
        "perfect veto": side * (side * series.best[FIRST + 1 : LAST + 2] >= 0),
    }
    for window in WINDOWS if with_peers else ():
        votes |= peer_votes(closes.to_numpy(), window)
    return row | {name: edge_captured(each, series) for name, each in votes.items()}


def optimizer_trial(seed: int) -> dict[str, float]:
    series = planted("momentum", seed)
    choices = {name: {"optimizer": name, "seed": seed} for name in OPTIMIZERS}
    runs = cast(market_from(series.closes.iloc[: LAST + 1], FIRST), choices)
    return {name: edge_captured(run.vote, series) for name, run in runs.items()}


def main() -> None:
    parser = parser_for(__doc__, series=32)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.series)
    trials = list(itertools.product(CORE | WIDER, seeds, [not options.no_peers]))
    trials += [("random walk", seeds.start + i, False) for i in range(5 * options.series)]
    table = table_of(trial, trials, options.jobs)
    optimizers = table_of(optimizer_trial, zip(seeds), options.jobs)

    learners = list(table.columns[table.columns.get_loc("model") :])
    table["series"] = table.groupby("pattern").cumcount()
    walks, patterned = table[table["pattern"] == "random walk"], table[table["pattern"] != "random walk"]
    print(patterned.groupby("pattern", sort=False)[learners].agg(with_interval, digits=2).to_string())
    card = Scorecard()
    for title, patterns in {"six patterns": CORE, "wider set": WIDER}.items():
        chosen = patterned[patterned["pattern"].isin(patterns)]
        means, counts = chosen.groupby("series")[learners].mean(), chosen.sum(numeric_only=True)
        print(f"\n{title}:", *(f"{name} {with_interval(means[name])}" for name in learners), sep="\n  ")
        print(f"  model less dead band {with_interval(means['model'] - means['dead band'], 4)}")
        print(f"  model less generator alone {with_interval(means['model'] - means['generator alone'], 4)}")
        print(
            f"  a perfect veto would add {with_interval(means['perfect veto'] - means['generator alone'], 4)}"
        )
        passed = (counts["right"] - counts["stopped right"]) / (counts["bars"] - counts["stopped"])
        stopped, banded = (counts[f"{name} right"] / counts["stopped"] for name in ("stopped", "banded"))
        print(
            f"  stops {counts['stopped'] / counts['bars']:.1%}; right when passed {passed:.1%}, "
            f"when stopped {stopped:.1%}, when the dead band stops {banded:.1%}"
        )
        card.at_least(f"{title}: right when passed, less when stopped", passed - stopped, 0)
        card.at_least(f"{title}: lead over the dead band", (means["model"] - means["dead band"]).mean(), 0)
        if title == "six patterns":
            card.at_least("six patterns: edge captured", means["model"].mean(), 0.9)
            card.at_least(
                "six patterns: what the veto adds", (means["model"] - means["generator alone"]).mean(), 0.03
            )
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
