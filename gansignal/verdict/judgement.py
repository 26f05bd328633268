"""From the evidence to the verdict."""

import dataclasses
import functools

import numpy as np

from gansignal.verdict.claims import Claims
from gansignal.verdict.delays import choose_delays
from gansignal.verdict.differences import Differences, find_differences
from gansignal.verdict.edge import Edge
from gansignal.verdict.evidence import Evidence, Replay
from gansignal.verdict.overfitting import overfitting_probability
from gansignal.verdict.skill import Skill, find_skill

FEWEST_SPANS = 30


@dataclasses.dataclass(frozen=True, kw_only=True)
class Verdict:
    """None is what could not be tested."""

    trials: int
    tried_elsewhere: int
    markets: int
    diverged: int  # trials in which any run did; they are left out
    ruined: int  # of the others, those in which any run was
    all_ruined: bool  # every run of theirs
    idle_cause: str  # if nothing traded, why
    spans: int
    suspect_spans: int
    differences: Differences | None = None
    overfitting_probability: float | None = None
    edge: Edge | None = None
    best_market: Edge | None = None  # with several
    skill: Skill | None = None

    @property
    def too_short(self) -> bool:
        return self.spans < FEWEST_SPANS

    @property
    def tested(self) -> int:
        return 0 if self.too_short else self.trials - self.diverged


def judge(evidence: Evidence, replay: Replay, tried: int = 0, delay_count: int = 100) -> Verdict:
    """`tried` counts the trials of earlier sweeps. `replay` is called for four trials at most."""
    sound = evidence.sound
    ruined = evidence.ruined[:, sound]
    verdict = Verdict(
        trials=len(evidence.labels),
        tried_elsewhere=tried,
        markets=len(evidence.markets),
        diverged=int(evidence.diverged.sum()),
        ruined=int(ruined.any(axis=0).sum()),
        all_ruined=bool(ruined.size and (ruined == 1).all()),
        idle_cause=evidence.idle_cause,
        spans=evidence.returns.shape[2],
        suspect_spans=int(evidence.suspect.sum()),
    )
    if not verdict.tested:
        return verdict
    verdict = dataclasses.replace(verdict, skill=find_skill(evidence, tried))
    if verdict.idle_cause or verdict.all_ruined:
        return verdict

    delays = choose_delays(int(np.median(evidence.edges[:, -1])), delay_count)
    delayed_returns = functools.cache(lambda trial: replay(trial, delays))
    verdict = dataclasses.replace(verdict, edge=Claims(evidence, delays, delayed_returns, tried).strongest())
    if verdict.markets > 1:
        single = Claims(evidence, delays, delayed_returns, tried, by_market=True)
        verdict = dataclasses.replace(verdict, best_market=single.strongest())
    if len(sound) == 1:
        return verdict

    returns = evidence.returns.mean(axis=0)[sound]
    labels = [evidence.labels[trial] for trial in sound]
    axes = {name: axis.of(sound) for name, axis in evidence.axes.items()}
    first = int(np.argmax(sound == evidence.first_ranked))
    return dataclasses.replace(
        verdict,
        differences=find_differences(returns, labels, axes, first, tried),
        overfitting_probability=overfitting_probability(returns),
    )
