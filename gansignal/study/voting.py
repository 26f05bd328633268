"""Trains the networks that some settings call for, and collects their votes."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.learning.gan import Outputs, train
from gansignal.learning.processor import NARROW, WIDE
from gansignal.learning.runs import Run
from gansignal.parallel import Tick, core_count, on_threads, part_of
from gansignal.settings import ModelSettings
from gansignal.study.market import Market
from gansignal.trading.votes import Votes, cast_votes


def members(run: Run, seed: int, ensemble: int) -> list[Run]:
    """The runs that vote as one under `seed`. Two seeds share none."""
    return [run._replace(seed=seed * ensemble + member) for member in range(ensemble)]


def train_all(market: Market, runs: Sequence[Run], tick: Tick, jobs: int | None = None) -> Outputs:
    """The outputs of any number of runs that share a layout, in their order."""
    closes = market.prices.bars["Close"].to_numpy()
    size = NARROW if len(runs) <= NARROW * (jobs or core_count()) else WIDE
    starts = range(0, len(runs), size)

    def train_block(start: int, tick: Tick) -> Outputs:
        return train(closes, market.first, runs[start : start + size], tick)

    if len(starts) == 1:
        return train_block(0, tick)
    blocks = dict(on_threads(train_block, starts, part_of(tick, 1 / len(starts)), jobs))
    return Outputs(*map(np.concatenate, zip(*(blocks[start] for start in starts), strict=True)))


def collect_votes(market: Market, models: Sequence[ModelSettings], tick: Tick) -> tuple[list[Votes], Outputs]:
    """Each model's votes, and the outputs of all their members, model after model."""
    teams = [members(Run.of(model), model.seed, model.ensemble) for model in models]
    outputs = train_all(market, [run for team in teams for run in team], tick)
    edges = itertools.pairwise([0, *itertools.accumulate(map(len, teams))])
    votes = [
        cast_votes(outputs, slice(*span), model.agreement) for span, model in zip(edges, models, strict=True)
    ]
    return votes, outputs


def vote_table(votes: Votes, times: pd.DatetimeIndex) -> pd.DataFrame:
    columns = {
        "generator": votes.generator,
        "discriminator": votes.discriminator,
        "agrees": votes.agrees.astype(int),
        "vote": votes.vote.astype(int),
    }
    return pd.DataFrame(columns, index=times)


def divergence(model: ModelSettings) -> str:
    return (
        f"Training diverged under {model.schedule} with {model.optimizer} at rates up to "
        f"{max(model.rates):g}, so there is no result. Lower lr."
    )


def require_sound(votes: Votes, model: ModelSettings) -> None:
    if votes.diverged[-1]:
        raise InputError(divergence(model))


def diagnose(votes: Votes, model: ModelSettings) -> list[str]:
    """What is wrong with a run that stayed finite, and the likely cause."""
    notes = []
    if np.isnan(votes.generator).all():
        notes.append("It never voted, because the prices never moved.")
    elif not votes.vote.any():
        notes.append(
            "It never voted: every forecast was a tie or was vetoed. The likely cause is too high an lr."
        )
    if votes.deaf:
        notes.append(
            "The discriminator has stopped responding to its candidate, so its agreement means nothing. "
            "The likely cause is too high an lr or discriminator_decay, or years without a pattern."
        )
    return notes
