"""A sweep's first stage: each signal's votes, under each seed and in each market, are cast once and saved."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick
from gansignal.signals import Signal, Votes, cast_votes, in_batches
from gansignal.study.sweeping.execution import Block, Workshop
from gansignal.study.sweeping.identity import market_digest
from gansignal.study.sweeping.lineup import Voter
from gansignal.study.sweeping.packing import pack, unpack

_LEAST_SECONDS = 1e-3  # for any block, so that plain rules move the progress bar too


class Ballots:
    """The saved votes of a sweep's markets. A user's strategy may read their columns, so it keeps those."""

    def __init__(self, workshop: Workshop, markets: Sequence[Market], keeps_columns: bool) -> None:
        self._workshop, self._markets, self._keeps_columns = workshop, markets, keeps_columns
        self.digests = [market_digest(market) for market in markets]

    def missing(self, voters: Iterable[Voter], seeds: Sequence[int]) -> list[Block]:
        """The blocks that have yet to be cast. Their shares are seconds of one core."""
        blocks = []
        distinct = {voter.digest: voter for voter in voters}.values()
        runs = [(voter, seed) for voter in distinct for seed in voter.seeds_among(seeds)]
        for market, place in zip(self._markets, self.digests, strict=True):
            wanted: dict[Signal, list[str]] = {}
            authors = {}
            for voter, seed in runs:
                key, signal = _key(place, voter, seed), voter.signal.with_seed(seed)
                if voter.author:
                    authors[key] = voter.author
                    self._workshop.confirm(self._block(market, {key: signal}, voter.author))
                if key not in self._workshop.store:
                    wanted.setdefault(signal, []).append(key)
            for batch in in_batches(wanted):
                signals = {key: signal for signal in batch for key in wanted[signal]}
                blocks.append(self._block(market, signals, authors.get(next(iter(signals)))))
        return blocks

    def cast(self, blocks: list[Block], tick: Tick) -> None:
        total = sum(block.share for block in blocks)
        self._workshop.run(blocks, lambda seconds: tick(seconds / total))
        if not blocks:
            tick(1)

    def load(self, voter: Voter, seeds: Sequence[int]) -> list[list[bytes]]:
        """By market and seed, for `unpack_votes`."""
        return [
            [self._workshop.store.load(_key(place, voter, seed)) for seed in seeds] for place in self.digests
        ]

    def _block(self, market: Market, signals: dict[str, Signal], author: str | None) -> Block:
        batch = list(signals.values())
        work = functools.partial(_cast, market, batch, self._keeps_columns)
        return Block(list(signals), work, max(type(batch[0]).seconds(market, batch), _LEAST_SECONDS), author)


def _key(place: str, voter: Voter, seed: int) -> str:
    return f"{place}/{voter.digest}/{seed}"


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
    """Those of some bars of the period."""
    saved: dict[str, Any] = unpack(packed)
    part = slice(start, start + bars)
    return Votes(
        vote=saved["vote"][part],
        failed=np.arange(start, start + bars) >= saved["sound_bars"],
        forecast=None if saved["forecast"] is None else saved["forecast"][part],
        columns={name: values[part] for name, values in saved["columns"].items()},
        flags=saved["flags"],
        notes=saved["notes"],
    )
