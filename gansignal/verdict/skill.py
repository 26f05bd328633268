"""Have the forecasts any skill? Their error is a far finer measure than profit, which few bars decide."""

import dataclasses
from typing import NamedTuple

import numpy as np

from gansignal.verdict import luck
from gansignal.verdict.axes import MOST_COMPARED
from gansignal.verdict.differences import Differences, find_differences
from gansignal.verdict.evidence import Evidence, Forecasts
from gansignal.verdict.luck import Answer


class Link(NamedTuple):
    """One forecaster, from its learning rate to its profit."""

    forecaster: str
    rate: float | None  # the mean over its epochs, if it has any
    error_pct: float  # its squared error, in percent of that of a forecast of no change
    hit_rate_pct: float
    votes_differing_pct: float  # bars on which its side is not that of the forecaster with the least error
    return_pct: float  # the median over its trials


@dataclasses.dataclass(frozen=True, kw_only=True)
class Skill:
    answer: Answer  # to whether any beats no change
    p_value: float
    best: Link  # the one that the answer is about
    tested: int
    differences: Differences | None  # in percent of the error of no change
    chain: list[Link]  # least error first


def _gains(forecasts: Forecasts, suspect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shares of no change's whole error, by (forecaster, span): what a forecast saves, and its best case.

    The best case leaves out the forecast's own noise (Clark and West, 2007).
    """
    weights = ~suspect / ((forecasts.squared_moves * ~suspect).sum() or np.inf)
    products, squares = (
        np.einsum("mfs,ms->fs", sums, weights.astype(np.float32))
        for sums in (forecasts.products, forecasts.squares)
    )
    return 2 * products - squares, 2 * products


def errors_pct(forecasts: Forecasts, suspect: np.ndarray) -> np.ndarray:
    """By forecaster. A forecast of no change has 100."""
    return 100 * (1 - _gains(forecasts, suspect)[0].sum(axis=1, dtype=float))


def find_skill(evidence: Evidence, tried_elsewhere: int) -> Skill | None:
    """A forecaster beats no change if it moves with the market, and its error really is the smaller."""
    forecasts = evidence.forecasts
    if forecasts is None:
        return None
    sound = np.setdiff1d(forecasts.forecaster_of[evidence.sound], [-1])
    if len(sound) == 0:
        return None
    gains, best_cases = (values[sound] for values in _gains(forecasts, evidence.suspect))
    errors = errors_pct(forecasts, evidence.suspect)
    order = sound[np.argsort(errors[sound], kind="stable")]
    unseen = tried_elsewhere + len(forecasts.labels) - len(sound)

    with_spikes = _gains(forecasts, np.zeros_like(evidence.suspect))[1][sound]
    scores = np.minimum(luck.scores(best_cases), luck.scores(with_spikes))
    scores[errors[sound] >= 100] = -np.inf
    p_value = luck.p_value_of(scores.max(), luck.independent_tries(best_cases) + unseen)
    answer = luck.answer_at(p_value)

    def link(forecaster: int) -> Link:
        return Link(
            forecaster=forecasts.labels[forecaster],
            rate=forecasts.rates[forecaster],
            error_pct=float(errors[forecaster]),
            hit_rate_pct=100 * float(forecasts.hit_rates[forecaster]),
            votes_differing_pct=100
            * float(np.mean(forecasts.sides[:, forecaster] != forecasts.sides[:, order[0]])),
            return_pct=float(np.median(evidence.return_pct[forecasts.forecaster_of == forecaster])),
        )

    labels = [forecasts.labels[forecaster] for forecaster in sound]
    axes = {name: axis.of(sound) for name, axis in forecasts.axes.items()}
    return Skill(
        answer=answer,
        p_value=p_value,
        best=link(order[0] if answer == "no" else sound[scores.argmax()]),
        tested=len(sound),
        differences=find_differences(gains, labels, axes, int(errors[sound].argmin()), tried_elsewhere),
        chain=[link(forecaster) for forecaster in order[:MOST_COMPARED]],
    )
