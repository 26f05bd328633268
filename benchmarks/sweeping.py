"""Sweeps against JAX with backtesting.py, and against vectorbt: python -m benchmarks.sweeping"""

import multiprocessing
import os
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.scorecard import Scorecard, fastest, peak_megabytes, python, seconds
from gansignal import Settings, compute_votes
from gansignal.markets.market import Market
from gansignal.markets.sources import open_market, open_markets
from gansignal.parallel import core_count, ignore, on_threads
from gansignal.settings import SweepSettings
from gansignal.signals import cast_votes, signal_for
from gansignal.study.sweep.axes import make_grid
from gansignal.study.sweep.plan import Plan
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
    (ours,) = fastest(lambda: sweep("--seeds", 64), rounds=3)
    what = f"{RUNS} runs in {ours:.1f} s, against {training:.1f} + {trading:.1f} s; times as fast"
    card.at_least(what, (training + trading) / ours, 4)


def against_vectorbt(card: Scorecard) -> None:
    """From the settings and ready votes to profit, drawdown, recovery factor and trades.

    vectorbt has no swap or conversion, so the figures are compared without them, and we are timed with them.
    """
    import vectorbt

    plain = Settings(spread_bps=0, swap=False)
    costly = Settings(account="USD", commission_per_lot=3.5)
    market, votes = open_market(None, plain), compute_votes()["vote"].to_numpy()
    converted = open_market(None, costly)
    vary = {
        "open_threshold": np.arange(50, 55),
        "close_threshold": np.arange(46, 51),
        "commission_bps": np.arange(20),
        "lots": np.arange(1, 21) / 500,
    }
    figures, ohlc = {}, market.bars.to_numpy()

    def ours(base: Settings = costly, market: Market = converted) -> None:
        plan = Plan.of(make_grid(base, SweepSettings(vary=vary, seeds=1)), [market])
        jobs = np.array_split(plan.terms[0, plan.terms_of], 10)  # of the size that a sweep deals out
        accounts = (settle(market, votes[None], terms) for terms in jobs)
        figures["ours"] = np.hstack(
            [[*metrics.profit_figures(job.equity).values(), job.trades] for job in accounts]
        )

    def peer() -> None:
        opens, closes, fees, lots = (axis.ravel() for axis in np.meshgrid(*vary.values(), indexing="ij"))
        late = np.concatenate([[0], votes[:-1]])[:, None]
        long, short = late >= opens, -late >= opens
        portfolio = vectorbt.Portfolio.from_signals(
            ohlc[:, 3:],
            entries=long,
            exits=(-late >= closes) & ~short,
            short_entries=short,
            short_exits=(late >= closes) & ~long,
            price=ohlc[:, :1],
            size=np.round(100_000 * lots)[None],
            fees=fees[None] / 10_000,
            init_cash=plain.cash,
        )
        figures["peer"] = [
            *metrics.profit_figures(portfolio.value().to_numpy().T).values(),
            portfolio.trades.count(),
        ]

    our_seconds, peer_seconds = fastest(ours, peer, rounds=6)
    ours(plain, market)
    np.testing.assert_allclose(np.array(figures["ours"]), np.array(figures["peer"]), atol=1e-5)
    card.at_least(
        f"10,000 rules in {our_seconds:.3f} s, against vectorbt's {peer_seconds:.3f} s; times as fast",
        peer_seconds / our_seconds,
        4,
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


def many_markets(card: Scorecard) -> None:
    """One full block of lanes in each pair, against casting the same votes and doing nothing else."""
    period = {"start": "2005-01-01", "end": "2025-12-31"}
    settings = Settings(symbol="all", **period)
    markets = open_markets(None, settings)
    schedules = ["fixed", "cosine", "step", "one-cycle"]
    signals = [signal_for(Settings(schedule=name, seed=seed)) for name in schedules for seed in range(8)]

    def bare() -> None:
        for _ in on_threads(lambda market, tick: cast_votes(market, signals, tick, jobs=1), markets, ignore):
            pass

    def whole(symbols: str) -> tuple[float, float, float]:
        words = ["--symbol", symbols, "--account", "USD", "--start", period["start"], "--end", period["end"]]
        words += ["--schedule", *schedules, "--seeds", 8, "--no-controls"]
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            memory = peak_megabytes("-m", "gansignal.sweep", *words, "--out", folder)
            return time.perf_counter() - began, memory, Path(folder, "report.html").stat().st_size / 1e6

    training, (taken, memory, page) = seconds(bare), whole("all")
    card.at_most(f"28 pairs over 21 years in {taken:.0f} s, over their bare training", taken / training, 1.2)
    card.at_most("its peak MB", memory, 1000)
    card.at_most("its report's MB", page, 10)
    few, _, _ = whole(",".join(market.prices.name for market in markets[:4]))
    card.at_most("its time over that of 4 pairs, which are a seventh", taken / few, 7.7)


def main() -> None:
    os.environ["TQDM_DISABLE"] = "1"  # vectorbt brings tqdm, with which backtesting.py draws bars
    card = Scorecard()
    sweep("--seeds", 4)
    against_jax(card)
    against_vectorbt(card)
    if core_count() > 1:
        one, two = fastest(
            *(lambda jobs=jobs: sweep("--seeds", 384, "--no-controls", "--jobs", jobs) for jobs in (1, 2)),
            rounds=2,
        )
        card.at_least(f"3,840 runs in {two:.1f} s on two cores, against {one:.1f} s on one", one / two, 1.8)

    at_scale(card)
    many_markets(card)
    card.finish()


if __name__ == "__main__":
    main()
