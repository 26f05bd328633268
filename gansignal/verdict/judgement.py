"""From the evidence to the verdict."""

import dataclasses
import functools

import numpy as np

from gansignal.verdict.delays import choose_delays
from gansignal.verdict.differences import Differences, find_differences
from gansignal.verdict.edge import Claims, Edge
from gansignal.verdict.evidence import Evidence, Replay
from gansignal.verdict.overfitting import overfitting_probability
from gansignal.verdict.skill import Skill, find_skill

FEWEST_SPANS = 30


@dataclasses.dataclass(frozen=True, kw_only=True)
class Verdict:
    """On the trials of one scenario. A finding is None if it could not be tested."""

    trials: int
    tried_elsewhere: int
    markets: int
    diverged: int  # trials in which any run did; they are left out
    ruined: int  # of the others, those in which any run was
    all_ruined: bool  # every run of those others
    idle_cause: str  # if nothing traded, why
    spans: int
    suspect_spans: int
    differences: Differences | None = None
    overfitting_probability: float | None = None
    edge: Edge | None = None
    best_market: Edge | None = None  # with several markets, the best claim on any single one
    skill: Skill | None = None

    @property
    def too_short(self) -> bool:
        return self.spans < FEWEST_SPANS

    @property
    def tested(self) -> int:
        return 0 if self.too_short else self.trials - self.diverged


def judge(evidence: Evidence, replay: Replay, tried_elsewhere: int = 0, delay_count: int = 100) -> Verdict:
    """`tried_elsewhere` counts the trials of earlier sweeps. `replay` is called for four trials at most."""
    testable = evidence.testable
    ruined = evidence.ruined[:, testable]
    verdict = Verdict(
        trials=len(evidence.labels),
        tried_elsewhere=tried_elsewhere,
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
    verdict = dataclasses.replace(verdict, skill=find_skill(evidence, tried_elsewhere))
    if verdict.idle_cause or verdict.all_ruined:
        return verdict

    delays = choose_delays(int(np.median(evidence.edges[:, -1])), delay_count)
    delayed_returns = functools.cache(lambda trial: replay(trial, delays))
    claims = Claims(evidence, delays, delayed_returns, tried_elsewhere)
    verdict = dataclasses.replace(verdict, edge=claims.strongest())
    if verdict.markets > 1:
        claims = dataclasses.replace(claims, by_market=True)
        verdict = dataclasses.replace(verdict, best_market=claims.strongest())
    if len(testable) == 1:
        return verdict

    returns = evidence.returns.mean(axis=0)[testable]
    labels = [evidence.labels[trial] for trial in testable]
    axes = {name: axis.of(testable) for name, axis in evidence.axes.items()}
    first = int(np.argmax(testable == evidence.first_ranked))
    return dataclasses.replace(
        verdict,
        differences=find_differences(returns, labels, axes, first, tried_elsewhere),
        overfitting_probability=overfitting_probability(returns),
    )
