"""Packs a sweep's runs into blocks of lanes, so that each training is done once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.markets.market import Market
from gansignal.settings import Settings, SignalSettings, TradingSettings
from gansignal.signals import Signal, in_batches, signal_for
from gansignal.study.sweeping.grid import Grid
from gansignal.trading.terms import terms_for


class Voter(NamedTuple):
    signal: Signal
    delay: int = 0  # bars by which every fill is late


class Lineup(NamedTuple):
    """Some settings, numbered from 0, in the form that blocks are made from."""

    voters: list[Voter]
    voter_of: np.ndarray  # by setting
    terms: np.ndarray  # a row for each setting

    @classmethod
    def of(cls, grid: Grid, market: Market) -> "Lineup":
        models, model_of = grid.distinct(SignalSettings)
        rules, rules_of = grid.distinct(TradingSettings)
        voters = [Voter(signal_for(Settings.among(vars(model)))) for model in models]
        market.require_history(max(voter.signal.history for voter in voters))
        return cls(voters, model_of, np.array([terms_for(market, rule) for rule in rules], float)[rules_of])


class Job(NamedTuple):
    """One signal under some of the seeds, and the settings that read its votes."""

    signals: list[Signal]
    seeds: list[int]  # their places among the sweep's
    delay: int
    settings: np.ndarray
    terms: np.ndarray


Block = list[Job]


def pack(lineup: Lineup, seeds: Sequence[int]) -> list[Block]:
    """The blocks depend on the settings alone, so a sweep can resume on other cores or another machine."""
    by_voter = np.argsort(lineup.voter_of, kind="stable")
    settings_of = np.split(by_voter, np.cumsum(np.bincount(lineup.voter_of))[:-1])
    readers: dict[Signal, list[tuple[int, int]]] = {}
    for i, voter in enumerate(lineup.voters):
        for place, seed in enumerate(seeds):
            readers.setdefault(voter.signal.with_seed(seed), []).append((i, place))
    blocks = []
    for batch in in_batches(readers):
        jobs: dict[int, Job] = {}
        for signal in batch:
            for i, place in readers[signal]:
                if i not in jobs:
                    jobs[i] = Job(
                        [], [], lineup.voters[i].delay, settings_of[i], lineup.terms[settings_of[i]]
                    )
                jobs[i].signals.append(signal)
                jobs[i].seeds.append(place)
        blocks.append(list(jobs.values()))
    return blocks
