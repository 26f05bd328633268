"""Sweeps against JAX with backtesting.py, and against vectorbt: python -m benchmarks.sweeping"""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from gansignal.study.sweeping.plan import Lineup

from benchmarks.scorecard import Scorecard, fastest, peak_megabytes, python, seconds
from gansignal import Settings, compute_votes
from gansignal.markets.opening import open_market
from gansignal.parallel import core_count
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.axes import make_grid
from gansignal.trading import metrics
from gansignal.trading.ledger import settle

RUNS, STEPS = 640, 275 * 2500


def sweep(*words: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        python("-m", "gansignal.sweep", *words, "--out", folder)


def jax_seconds(runs: int, steps: int, core: int | None) -> float:
    if core is not None:
        os.sched_setaffinity(0, [core])
    from benchmarks.jax_training import trainer

    return seconds(trainer("sgd", runs, steps))


def backtests(count: int) -> float:
    from backtesting import Backtest

    from gansignal import VoteStrategy

    bars = open_market(None, Settings()).bars.join(compute_votes())
    test = Backtest(bars, VoteStrategy, cash=1e6, spread=1e-4, margin=1 / 30, finalize_trades=True)
    return seconds(lambda: [test.run() for _ in range(count)])


def in_processes(work, *arguments: list) -> float:
    """The slowest one's own timing, which leaves out its imports and its compiling."""
    with ProcessPoolExecutor(len(arguments[0]), multiprocessing.get_context("spawn")) as pool:
        return max(pool.map(work, *arguments))


def against_jax(card: Scorecard) -> None:
    cores = sorted(os.sched_getaffinity(0))
    count = len(cores)

    def train(split: bool, steps: int) -> float:
        if split:
            return in_processes(jax_seconds, [RUNS // count] * count, [steps] * count, cores)
        return in_processes(jax_seconds, [RUNS], [steps], [None])

    split = min((True, False), key=lambda split: train(split, 20_000))
    training, trading = train(split, STEPS), in_processes(backtests, [RUNS // count] * count)
    (own,) = fastest(lambda: sweep("--seeds", 64), rounds=3)
    what = f"{RUNS} runs in {own:.1f} s, against {training:.1f} + {trading:.1f} s; times as fast"
    card.at_least(what, (training + trading) / own, 4)


def against_vectorbt(card: Scorecard) -> None:
    """From the settings and ready votes to profit, drawdown, recovery factor and trades, at no spread."""
    import vectorbt

    base = Settings(spread_bps=0)
    market, votes = open_market(None, base), compute_votes()["vote"].to_numpy()
    vary = {
        "open_threshold": np.arange(50, 55),
        "close_threshold": np.arange(46, 51),
        "commission_bps": np.arange(20),
        "exposure": np.arange(1, 21) / 40,
    }
    found = {}

    def ours() -> None:
        grid = make_grid(base, SweepSettings(vary=vary, seeds=1))
        accounts = settle(market.ohlc, votes[None], Lineup.of(grid, market).terms)
        found["ours"] = [*metrics.profit_figures(accounts.equity).values(), accounts.trades]

    def peer() -> None:
        opens, closes, fees, exposure = (axis.ravel() for axis in np.meshgrid(*vary.values(), indexing="ij"))
        late = np.concatenate([[0], votes[:-1]])[:, None]
        long, short = late >= opens, -late >= opens
        portfolio = vectorbt.Portfolio.from_signals(
            market.ohlc[:, 3:],
            entries=long,
            exits=(-late >= closes) & ~short,
            short_entries=short,
            short_exits=(late >= closes) & ~long,
            price=market.ohlc[:, :1],
            size=np.floor(base.cash * exposure / market.ohlc[0, 3])[None],
            fees=fees[None] / 10_000,
            init_cash=base.cash,
        )
        found["peer"] = [
            *metrics.profit_figures(portfolio.value().to_numpy().T).values(),
            portfolio.trades.count(),
        ]

    own, other = fastest(ours, peer, rounds=6)
    np.testing.assert_allclose(np.array(found["ours"]), np.array(found["peer"]), atol=1e-5)
    card.at_least(
        f"10,000 trading rules in {own:.3f} s, against vectorbt's {other:.3f} s; times as fast",
        other / own,
        2,
    )


def statistics_share(card: Scorecard) -> None:
    """The same sweep, with and without its verdict."""
    script = (
        "import gansignal.study.sweep as s, gansignal.sweep as command, sys, tempfile; {}; "
        "sys.argv[1:] = ['--out', tempfile.mkdtemp(dir={!r}), *{}]; command.main()"
    )
    no_verdict = "s.judge = lambda evidence, grid: s.Verdict(len(grid), 0)"
    with tempfile.TemporaryDirectory() as folder:
        for flags in ([], ["--no-controls"]):
            whole, without = fastest(
                *(
                    lambda patch=patch, flags=flags: python("-c", script.format(patch, folder, flags))
                    for patch in ("0", no_verdict)
                )
            )
            card.at_most(
                f"statistics' share of the default sweep {flags} ({whole:.2f} s against {without:.2f} s)",
                whole / without - 1,
                0.25,
            )


def at_scale(card: Scorecard) -> None:
    rates = ",".join(map(str, np.linspace(0.001, 0.05, 313).round(6)))
    shapes = {
        "3,130 settings x 32 seeds": ["--vary", "schedule=all", "--vary", f"lr={rates}"],
        "100,160 settings x 1 seed": [
            "--vary",
            "schedule=all",
            "--vary",
            f"lr={rates}",
            "--vary",
            f"spread_bps={','.join(map(str, range(32)))}",
            "--seeds",
            1,
        ],
    }
    for name, words in shapes.items():
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            memory = peak_megabytes("-m", "gansignal.sweep", *words, "--window", 20, "--out", folder)
            card.at_most(f"{name} in {time.perf_counter() - began:.0f} s: peak MB", memory, 1000)
            card.at_most("its report's MB", Path(folder, "report.html").stat().st_size / 1e6, 10)


def main() -> None:
    os.environ["TQDM_DISABLE"] = "1"  # vectorbt brings tqdm, with which backtesting.py draws bars
    card = Scorecard()
    sweep("--seeds", 4)
    against_jax(card)
    against_vectorbt(card)
    statistics_share(card)
    if core_count() > 1:
        one, two = fastest(
            *(lambda jobs=jobs: sweep("--seeds", 384, "--no-controls", "--jobs", jobs) for jobs in (1, 2)),
            rounds=2,
        )
        card.at_least(f"3,840 runs in {two:.1f} s on two cores, against {one:.1f} s on one", one / two, 1.8)

    at_scale(card)
    card.finish()


if __name__ == "__main__":
    main()
