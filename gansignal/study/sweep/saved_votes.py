"""A sweep's first stage: each signal's votes, under each seed and in each market, are cast once and saved."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick
from gansignal.signals import Signal, Votes, cast_votes, in_batches
from gansignal.study.sweep.plan import Plan
from gansignal.study.sweep.store import market_digest, pack, unpack
from gansignal.study.sweep.workers import Task, Workers

PackedVotes = list[list[bytes]]
"""One signal's, by market and seed."""

_LEAST_SECONDS = 1e-3  # for any task, so that plain rules move the progress bar too


class SavedVotes:
    """The votes in a sweep's store. Their columns are kept only for a strategy, which may read them."""

    def __init__(self, workers: Workers, markets: Sequence[Market], keeps_columns: bool) -> None:
        self._workers, self._markets, self._keeps_columns = workers, markets, keeps_columns
        self.market_digests = [market_digest(market) for market in markets]

    def missing(self, plan: Plan) -> list[Task]:
        """The tasks that cast what the plan needs and the store lacks. Their shares are seconds of work."""
        return [task for market in range(len(self._markets)) for task in self._missing_in(market, plan)]

    def cast(self, tasks: list[Task], tick: Tick, rehearsal: Task | None = None) -> None:
        if not tasks:
            tick(1)
            return
        total = sum(task.share for task in tasks)
        self._workers.run(tasks, lambda seconds: tick(seconds / total), rehearsal)

    def load(self, signal_digest: str, seeds: Sequence[int]) -> PackedVotes:
        return [
            self._workers.store.load([self._key(market, signal_digest, seed) for seed in seeds])
            for market in range(len(self._markets))
        ]

    def _missing_in(self, market: int, plan: Plan) -> Iterator[Task]:
        needed: dict[str, tuple[Signal, int]] = {}
        authors: dict[str, str] = {}
        for signal, label, signal_digest in zip(plan.signals, plan.labels, plan.digests, strict=True):
            runs = {self._key(market, signal_digest, seed): (signal, seed) for seed in plan.seeds_for(signal)}
            needed |= runs
            if not signal.identity:
                for key, (_, seed) in runs.items():
                    authors[key] = f"The signal {label}"
                    self._workers.confirm(self._task(market, {key: signal.with_seed(seed)}, authors[key]))

        present = self._workers.store.present(needed)
        keys_by_signal: dict[Signal, list[str]] = {}
        for key, (signal, seed) in needed.items():
            if key not in present:
                keys_by_signal.setdefault(signal.with_seed(seed), []).append(key)
        for batch in in_batches(keys_by_signal):
            signals = {key: signal for signal in batch for key in keys_by_signal[signal]}
            yield self._task(market, signals, authors.get(next(iter(signals))))

    def _task(self, market: int, signals: dict[str, Signal], author: str | None) -> Task:
        batch = list(signals.values())
        work = functools.partial(_cast, self._markets[market], batch, self._keeps_columns)
        seconds = type(batch[0]).seconds(self._markets[market], batch)
        return Task(list(signals), work, max(seconds, _LEAST_SECONDS), author)

    def _key(self, market: int, signal_digest: str, seed: int) -> str:
        return f"{self.market_digests[market]}/{signal_digest}/{seed}"


def _cast(market: Market, signals: list[Signal], keeps_columns: bool, tick: Tick) -> list[bytes]:
    return [_pack_votes(votes, keeps_columns) for votes in cast_votes(market, signals, tick, jobs=1)]


def _pack_votes(votes: Votes, keeps_columns: bool) -> bytes:
    return pack(
        {
            "vote": votes.vote,
            "sound_bars": len(votes.failed) - np.count_nonzero(votes.failed),
            "forecast": None if votes.forecast is None else votes.forecast.astype(np.float32),
            "columns": dict(votes.columns) if keeps_columns else {},
            "flags": dict(votes.flags),
            "notes": list(votes.notes),
        }
    )


def unpack_votes(packed: bytes, start: int, bars: int) -> Votes:
    """Those of so many `bars`, from bar `start` of the period on which they were cast."""
    saved = unpack(packed)
    part = slice(start, start + bars)
    return Votes(
        vote=saved["vote"][part],
        failed=np.arange(start, start + bars) >= saved["sound_bars"],
        forecast=None if saved["forecast"] is None else saved["forecast"][part],
        columns={name: values[part] for name, values in saved["columns"].items()},
        flags=saved["flags"],
        notes=saved["notes"],
    )
