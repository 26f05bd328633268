"""How often the verdict claims what is not there, and finds what is: python -m benchmarks.calibration"""

import argparse
from typing import Any
from unittest import mock

import pandas as pd

from benchmarks.patterns import planted
from benchmarks.scorecard import Scorecard
from gansignal.markets.opening import open_market
from gansignal.settings import Settings, SweepSettings
from gansignal.study.sweep import SweepResult, sweep
from gansignal.study.sweeping.grid import make_grid
from gansignal.study.verdict.judgement import judge
from gansignal.verdict import resampling

HISTORY, YEAR = 600, 255
DRIFTLESS = ("random walk", "walk with clustered volatility")
TWO_RATES = {"lr": [0.02, 1e-7]}


def sweep_of(
    pattern: str, seed: int, years: int, seeds: int, vary: Any = None, **changes: Any
) -> SweepResult:
    closes = planted(pattern, seed, HISTORY + years * YEAR).closes
    settings = Settings(start=closes.index[HISTORY], **changes)
    options = SweepSettings(vary=vary, seeds=seeds, controls=False)
    return sweep(open_market(closes, settings), make_grid(settings, options), options)


def false_claims(sweeps: int, first_seed: int, seeds: int, card: Scorecard) -> None:
    """At zero cost, where a false edge is easiest to find."""
    rows = []
    for pattern in (*DRIFTLESS, "walk with drift"):
        for seed in range(first_seed, first_seed + sweeps):
            result = sweep_of(pattern, seed, 1, seeds, spread_bps=0)
            for block in sorted({1, 2, 5, 15, resampling.BLOCK}):
                with mock.patch.object(resampling, "BLOCK", block):
                    rows.append(
                        {"pattern": pattern, "block": block, **vars(judge(result.evidence, result.grid))}
                    )
    table = pd.DataFrame(rows)
    driftless = table[table["pattern"].isin(DRIFTLESS)]
    for name, trials in {"differ": driftless, "edge": table}.items():
        p_values = trials.groupby("block")[f"{name}_p_value"]
        shares = {
            level: p_values.agg(lambda p, level=level: (p < level).mean())
            for level in (0.02, 0.03, 0.04, 0.05)
        }
        print(
            f"\nShare of {name} p-values below each level, by block length:\n{pd.DataFrame(shares).round(3)}"
        )

    chosen = table[table["block"] == resampling.BLOCK]
    print(f"\n{chosen.groupby('pattern')[['edge', 'settings_differ']].mean()}\n")
    card.at_most(f"edge claimed in {len(chosen)} walks", chosen["edge"].mean(), 0.08)
    chosen = chosen[chosen["pattern"].isin(DRIFTLESS)]
    card.at_most(
        f"settings_differ claimed in {len(chosen)} without drift", chosen["settings_differ"].mean(), 0.08
    )


def power(sweeps: int, first_seed: int, seeds: int, card: Scorecard) -> None:
    """Over two years, at the default costs."""
    for pattern in ("momentum", "weak momentum"):
        series = range(first_seed, first_seed + sweeps)
        edge = sum(sweep_of(pattern, seed, 2, seeds).verdict.edge for seed in series) / sweeps
        differ = (
            sum(sweep_of(pattern, seed, 2, seeds, TWO_RATES).verdict.settings_differ for seed in series)
            / sweeps
        )
        if pattern == "momentum":
            card.at_least(f"edge found in {sweeps} series of momentum", edge, 0.9)
            card.at_least("a rate that learns told from one too small to", differ, 0.9)
        else:
            print(f"       {pattern}: edge found in {edge:.2f}, the rates told apart in {differ:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sweeps", type=int, default=100, help="for each kind of walk; 0.4 as many for power"
    )
    parser.add_argument("--seeds", type=int, default=16)
    parser.add_argument(
        "--first-seed", type=int, default=2000, help="choose the levels on other seeds than these"
    )
    options = parser.parse_args()
    card = Scorecard()
    false_claims(options.sweeps, options.first_seed, options.seeds, card)
    power(round(0.4 * options.sweeps), options.first_seed, options.seeds, card)
    card.finish()


if __name__ == "__main__":
    main()
