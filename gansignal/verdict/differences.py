"""Do the trials differ, and along which axis? Every pair is tested, and all the pairs are allowed for."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from gansignal.verdict import luck
from gansignal.verdict.evidence import ABSENT, Axis
from gansignal.verdict.intervals import Interval, paired_differences, standard_error, total_interval
from gansignal.verdict.luck import BORDERLINE_LEVEL, YES_LEVEL, Answer

MOST_COMPARED = 50  # every pair is tested, so the cost is quadratic
_POWER = 0.8


class Contenders(NamedTuple):
    """Some trials, or the values of one axis."""

    labels: list[str]
    series: np.ndarray  # (contenders, spans)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Comparison:
    """The outcome of testing every pair of some `Contenders`."""

    answer: Answer
    p_value: float
    kept: list[str]  # those that nothing beats, in their given order
    rejected: list[str]  # those that something beats as surely as the answer says, worst first
    clearest_pair: tuple[str, str]  # the better, and the worse
    gap_pct: Interval  # between those two, allowing for all the pairs
    visible_pct: float | None  # the gap from the best that would show four times in five; None if all alike


@dataclasses.dataclass(frozen=True, kw_only=True)
class Differences:
    trial_count: int
    trials: Comparison | None  # None if they are too many to compare in pairs
    axes: dict[str, Comparison]

    @property
    def comparisons(self) -> list[Comparison]:
        return [*self.axes.values(), *([self.trials] if self.trials else [])]

    @property
    def answer(self) -> Answer:
        """The surest of its comparisons'."""
        answers: list[Answer] = [comparison.answer for comparison in self.comparisons]
        return min(answers, key=("yes", "borderline", "no").index)

    @property
    def p_value(self) -> float:
        return min(comparison.p_value for comparison in self.comparisons)

    @property
    def visible_pct(self) -> float | None:
        comparisons = [self.trials] if self.trials else self.comparisons
        gaps = [comparison.visible_pct for comparison in comparisons if comparison.visible_pct]
        return float(np.median(gaps)) if gaps else None


def find_differences(
    series: np.ndarray, labels: Sequence[str], axes: Mapping[str, Axis], first: int, tried_elsewhere: int
) -> Differences | None:
    """`series` is (trials, spans), and more is better. `first` is the trial that a table would put first."""
    contests: dict[str | None, Contenders] = {}  # by axis, and the trials themselves under None
    contests.update(axis_effects(series, axes).items())
    if 1 < len(series) <= MOST_COMPARED:
        contests[None] = Contenders(list(labels), series)
    if not contests:
        return None
    size = float(luck.norms(series).max())
    gaps = {name: _gaps(contenders.series, size) for name, contenders in contests.items()}
    tries = luck.independent_tries(np.vstack([pairs.reshape(-1, series.shape[1]) for pairs in gaps.values()]))
    tries += 2 * tried_elsewhere  # each could have come out better, or worse

    # The table of trials gives each one's difference from the first, and a yes must not contradict it.
    table_agrees = None not in contests or _any_differs_from(series, first)
    # An axis with a value for each trial repeats that table, so it is held to it too.
    comparisons = {
        name: _compare(contenders, gaps[name], tries, table_agrees or len(contenders.labels) < len(series))
        for name, contenders in contests.items()
    }
    return Differences(
        trial_count=len(series),
        trials=comparisons.get(None),
        axes={name: comparison for name, comparison in comparisons.items() if name},
    )


def axis_effects(series: np.ndarray, axes: Mapping[str, Axis]) -> dict[str, Contenders]:
    """What each value of each axis gives, other things being equal. `series` is (trials, spans).

    In a full grid, two values differ as the means of their trials do. In one that is sampled, or has lost
    trials, such means would credit one axis with another's effect; so all are fitted at once, by least
    squares. An axis with one value, or that these trials cannot tell from the others, is left out.
    """
    pooled = {name: axis.pooled(MOST_COMPARED) for name, axis in axes.items()}
    pooled = {name: axis for name, axis in pooled.items() if len(axis.values) > 1}
    if not pooled:
        return {}
    design = np.hstack([_indicators(axis) for axis in pooled.values()])
    products = design.T @ design
    inverse = np.linalg.pinv(products, rcond=1e-9, hermitian=True)
    fitted = inverse @ (design.T.astype(series.dtype) @ series)
    ambiguity = np.eye(len(products)) - inverse @ products

    separable, start = {}, 0
    for name, axis in pooled.items():
        rows = slice(start, start := start + len(axis.values))
        if np.ptp(ambiguity[rows], axis=0).max() < 1e-6:
            separable[name] = Contenders(list(axis.values), fitted[rows])
    return separable


def _indicators(axis: Axis) -> np.ndarray:
    """(trials, values), centred among the trials that the axis applies to, and zero for the rest."""
    applies = axis.value_of != ABSENT
    indicators = (axis.value_of[:, None] == np.arange(len(axis.values))).astype(float)
    indicators[applies] -= indicators[applies].mean(axis=0)
    return indicators


def _gaps(series: np.ndarray, size: float) -> np.ndarray:
    """(contenders, contenders, spans): each one's series less each other's."""
    return luck.without_rounding_error(series[:, None] - series, size)


def _any_differs_from(series: np.ndarray, first: int) -> bool:
    table = paired_differences(series - series[first], math.comb(len(series), 2))
    return bool(((table["difference_low"] > 0) | (table["difference_high"] < 0)).any())


def _compare(contenders: Contenders, gaps: np.ndarray, tries: float, may_say_yes: bool) -> Comparison:
    labels, totals = contenders.labels, contenders.series.sum(axis=1)
    scores = luck.scores(gaps.reshape(-1, gaps.shape[2])).reshape(gaps.shape[:2])
    better, worse = np.unravel_index(scores.argmax(), scores.shape)
    p_value = luck.p_value_of(scores[better, worse], tries)
    answer = luck.answer_at(p_value)
    if answer == "yes" and not may_say_yes:
        answer = "borderline"
    level = YES_LEVEL if answer == "yes" else BORDERLINE_LEVEL
    beaten = scores.max(axis=0) > luck.score_needed(level, tries)
    errors = standard_error(gaps[totals.argmax()])
    needed = luck.score_needed(YES_LEVEL, tries) + NormalDist().inv_cdf(_POWER)
    return Comparison(
        answer=answer,
        p_value=p_value,
        kept=[labels[i] for i in np.flatnonzero(~beaten)],
        rejected=[labels[i] for i in np.argsort(totals) if beaten[i]],
        clearest_pair=(labels[better], labels[worse]),
        gap_pct=total_interval(gaps[better, worse], tries / 2),
        visible_pct=100 * needed * float(np.median(errors[errors > 0])) if errors.any() else None,
    )
