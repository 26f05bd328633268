"""Have the forecasts any skill? Their error is a far finer measure than profit, which few bars decide."""

import dataclasses
from typing import NamedTuple

import numpy as np

from gansignal.verdict import luck
from gansignal.verdict.differences import MOST_COMPARED, Differences, find_differences
from gansignal.verdict.evidence import ABSENT, Evidence, Forecasts
from gansignal.verdict.luck import Answer


class ForecasterFigures(NamedTuple):
    """From one forecaster's learning rate, by way of its error and its votes, to its profit."""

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
    best: ForecasterFigures  # the one that the answer is about
    tested: int
    differences: Differences | None  # in percent of the error of no change
    chain: list[ForecasterFigures]  # from rate to profit for the best few, least error first


def _gains(forecasts: Forecasts, suspect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of (forecasters, spans), as shares of the whole squared error of a forecast of no change.

    The first is the error that a forecast saves. The second, its best case, is the same without the
    forecast's own noise (Clark and West, 2007).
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
    testable = np.setdiff1d(forecasts.forecaster_of[evidence.testable], [ABSENT])
    if len(testable) == 0:
        return None
    gains, best_cases = (values[testable] for values in _gains(forecasts, evidence.suspect))
    errors = errors_pct(forecasts, evidence.suspect)
    order = testable[np.argsort(errors[testable], kind="stable")]
    unseen = tried_elsewhere + len(forecasts.labels) - len(testable)

    with_spikes = _gains(forecasts, np.zeros_like(evidence.suspect))[1][testable]
    scores = np.minimum(luck.scores(best_cases), luck.scores(with_spikes))
    scores[errors[testable] >= 100] = -np.inf
    p_value = luck.p_value_of(scores.max(), luck.independent_tries(best_cases) + unseen)
    answer = luck.answer_at(p_value)

    def figures(forecaster: int) -> ForecasterFigures:
        differing = forecasts.sides[:, forecaster] != forecasts.sides[:, order[0]]
        return ForecasterFigures(
            forecaster=forecasts.labels[forecaster],
            rate=forecasts.rates[forecaster],
            error_pct=float(errors[forecaster]),
            hit_rate_pct=100 * float(forecasts.hit_rates[forecaster]),
            votes_differing_pct=100 * float(differing.mean()),
            return_pct=float(np.median(evidence.return_pct[forecasts.forecaster_of == forecaster])),
        )

    labels = [forecasts.labels[forecaster] for forecaster in testable]
    axes = {name: axis.of(testable) for name, axis in forecasts.axes.items()}
    return Skill(
        answer=answer,
        p_value=p_value,
        best=figures(order[0] if answer == "no" else testable[scores.argmax()]),
        tested=len(testable),
        differences=find_differences(gains, labels, axes, int(errors[testable].argmin()), tried_elsewhere),
        chain=[figures(forecaster) for forecaster in order[:MOST_COMPARED]],
    )
