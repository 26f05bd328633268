"""Packs a sweep's runs into blocks of lanes, so that each training is done once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gansignal.learning.processor import WIDE
from gansignal.learning.runs import Layout, Run
from gansignal.settings import ModelSettings, TradingSettings
from gansignal.study.market import Market
from gansignal.study.sweeping.grid import Grid


class Voter(NamedTuple):
    """All that decides a setting's votes, but for the seed."""

    run: Run
    ensemble: int
    agreement: str
    delay: int = 0  # bars by which every fill is late

    @classmethod
    def of(cls, model: ModelSettings) -> "Voter":
        return cls(Run.of(model), model.ensemble, model.agreement)


class Lineup(NamedTuple):
    """Some settings, numbered from 0, in the form that blocks are made from."""

    voters: list[Voter]
    voter_of: np.ndarray  # by setting
    terms: np.ndarray  # a row for each setting

    @classmethod
    def of(cls, grid: Grid, market: Market) -> "Lineup":
        models, model_of = grid.distinct(ModelSettings)
        rules, rules_of = grid.distinct(TradingSettings)
        voters = [Voter.of(model) for model in models]
        market.require_history(max(voter.run.layout.lags for voter in voters))
        return cls(voters, model_of, np.array([market.terms(rule) for rule in rules], float)[rules_of])


class Use(NamedTuple):
    """The settings that read the same votes from a training."""

    agreement: str
    delay: int
    settings: np.ndarray
    terms: np.ndarray


class Job(NamedTuple):
    """One training under some of the seeds, and all that is done with it."""

    run: Run
    ensemble: int
    first_seed: int  # the place of seeds[0] among the sweep's
    seeds: Sequence[int]
    uses: list[Use]


Block = list[Job]


def pack(lineup: Lineup, seeds: Sequence[int]) -> list[Block]:
    """The blocks depend on the settings alone, so a sweep can resume on other cores or another machine."""
    by_voter = np.argsort(lineup.voter_of, kind="stable")
    settings_of = np.split(by_voter, np.cumsum(np.bincount(lineup.voter_of))[:-1])
    by_layout: dict[Layout, dict[tuple[Run, int], list[Use]]] = defaultdict(lambda: defaultdict(list))
    for voter, settings in zip(lineup.voters, settings_of, strict=True):
        use = Use(voter.agreement, voter.delay, settings, lineup.terms[settings])
        by_layout[voter.run.layout][voter.run, voter.ensemble].append(use)
    return [block for trainings in by_layout.values() for block in _fill(trainings, seeds)]


def _fill(trainings: dict[tuple[Run, int], list[Use]], seeds: Sequence[int]) -> Iterator[Block]:
    block: Block = []
    free = WIDE
    for (run, ensemble), uses in trainings.items():
        first = 0
        while first < len(seeds):
            if block and free < ensemble:
                yield block
                block, free = [], WIDE
            taken = seeds[first : first + max(free // ensemble, 1)]
            block.append(Job(run, ensemble, first, taken, uses))
            first, free = first + len(taken), free - len(taken) * ensemble
    yield block
