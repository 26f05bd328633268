"""Verdicts on positions that trade at no cost, with no ledger between."""

import numpy as np

from gansignal.verdict.evidence import Axis, Evidence, Forecasts
from gansignal.verdict.judgement import judge


def walk(seed, bars=255, drift=0.0):
    return np.random.default_rng([1, seed]).normal(drift, 0.005, bars)


def coins(seed, *shape):
    return np.random.default_rng([2, seed]).choice([-1.0, 1.0], shape)


def knowing(changes, share, seed=0):
    """Coin flips, but right on a `share` of the bars."""
    known = np.random.default_rng([3, seed]).random(changes.shape) < share
    return np.where(known, np.sign(changes), coins(seed + 1000, *changes.shape))


def grid(**values):
    places = np.indices([len(axis) for axis in values.values()]).reshape(len(values), -1)
    return {
        name: Axis([str(value) for value in axis], at)
        for (name, axis), at in zip(values.items(), places, strict=True)
    }


def forecasts_of(forecasts, moves):
    """Each trial has its own row of `forecasts`."""
    count = len(forecasts)
    return Forecasts(
        forecaster_of=np.arange(count),
        labels=[f"trial {i}" for i in range(count)],
        axes={},
        rates=[None] * count,
        products=(forecasts * moves)[None],
        squares=(forecasts**2)[None],
        squared_moves=(moves**2)[None],
        hit_rates=(forecasts * moves > 0).mean(axis=1),
        sides=np.sign(forecasts)[None],
    )


def verdict_on(positions, changes, *, gift=0.0, swap=0.0, tried=0, replayed=None, **facts):
    """`positions` are ([markets,] trials, bars). Any position earns the `gift`, and a long one the `swap`."""
    changes = np.atleast_2d(changes)
    positions = np.reshape(positions, (len(changes), -1, changes.shape[1]))
    markets, trials, bars = positions.shape

    def earned(held):
        return np.float32(held * (changes + swap)[:, None] + np.abs(held) * gift)

    def replay(trial, delays):
        if replayed is not None:
            replayed.append(trial)
        late = [np.pad(positions[:, trial], [(0, 0), (delay, 0)])[:, :bars] for delay in delays]
        return earned(np.stack(late, axis=1))

    returns = earned(positions)
    plain = {
        "labels": [f"trial {i}" for i in range(trials)],
        "axes": {},
        "markets": [f"market {i}" for i in range(markets)],
        "edges": np.tile(np.arange(bars + 1), (markets, 1)),
        "returns": returns,
        "exposures": np.stack([(side * positions).clip(0).mean(axis=2) for side in (1, -1)], axis=2),
        "holding": np.stack([changes + swap, -changes - swap], axis=1),
        "suspect": np.zeros((markets, bars), bool),
        "first_ranked": int(returns.sum(axis=(0, 2)).argmax()),
        "return_pct": 100 * returns.sum(axis=2).mean(axis=0),
        "market_return_pct": 100 * returns.sum(axis=2),
        "ruined": np.zeros((markets, trials)),
        "diverged": np.zeros(trials, bool),
    }
    return judge(Evidence(**plain | facts), replay, tried)
