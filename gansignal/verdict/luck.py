"""The one test behind every answer: could luck have lifted the best of many sums this far above zero?

Each series gets a score on the normal scale. Resampling time, for all series at once, then says how many
independent tries they amount to.
"""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np

from gansignal.verdict.intervals import standard_error

Answer = Literal["yes", "borderline", "no"]

YES_LEVEL = 0.025  # for one trial, that is where a 95% interval leaves zero
BORDERLINE_LEVEL = 0.10
_MOST_DRAWS, _FEWEST_DRAWS = 4000, 500
_MOST_PRODUCTS = 2_000_000_000  # of draws and cells, until the draws are at their fewest
_ROWS_AT_ONCE = 500


def answer_at(p_value: float) -> Answer:
    return "yes" if p_value < YES_LEVEL else "borderline" if p_value < BORDERLINE_LEVEL else "no"


def without_rounding_error(differences: np.ndarray, sizes: np.ndarray | float) -> np.ndarray:
    """Clears, in place, the rows that are negligible beside the `sizes` (norms) of what they came from."""
    differences[norms(differences) <= 1e-5 * sizes] = 0
    return differences


def norms(series: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", series, series))


def _in_parts(series: np.ndarray) -> list[np.ndarray]:
    return np.array_split(series, 1 + len(series) // _ROWS_AT_ONCE)


def scores(series: np.ndarray) -> np.ndarray:
    """How many standard errors the sum of each row of (series, spans) is above zero; -inf if it never varies.

    Many small wins and a rare large loss make that ratio far too high whenever the losses happen to be few.
    Hall's (1992) transformation takes out the skew, as studentizing inside each resample would. It is only
    ever used to lower a score.
    """
    return np.concatenate([_scores(part.astype(float)) for part in _in_parts(series)])


def _scores(series: np.ndarray) -> np.ndarray:
    centred = series - series.mean(axis=1, keepdims=True)
    squares = centred * centred
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = series.sum(axis=1) / standard_error(series)
        skew = np.einsum("ij,ij->i", squares, centred) / squares.sum(axis=1) ** 1.5
        corrected = ratio + skew * ratio**2 / 3 + skew**2 * ratio**3 / 27 + skew / 6
    return np.where(np.isfinite(corrected), np.minimum(ratio, corrected), -np.inf)


def independent_tries(series: np.ndarray) -> float:
    """How many unrelated series would give luck as good a chance as these rows do. Copies count once.

    A draw weighs each block of two spans by one normal number, the same for every row: the multiplier
    bootstrap of the highest score (Chernozhukov, Chetverikov and Kato, 2013).
    The count is exact at YES_LEVEL.
    """
    if len(series) == 1:
        return 1.0
    draws = int(np.clip(_MOST_PRODUCTS // series.size, _FEWEST_DRAWS, _MOST_DRAWS))
    weights = np.random.default_rng(0).standard_normal((series.shape[1] - 1, draws), np.float32)
    highest, varying = np.full((2, draws), -np.inf), 0
    for part in _in_parts(series):
        centred = part - part.mean(axis=1, keepdims=True)
        blocks = centred[:, 1:] + centred[:, :-1]
        sizes = norms(blocks)
        scaled = (blocks[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32)
        drawn = scaled @ weights  # each draw serves twice, as its opposite is just as likely
        highest = np.maximum(
            highest, [drawn.max(axis=0, initial=-np.inf), -drawn.min(axis=0, initial=np.inf)]
        )
        varying += len(scaled)
    if varying < 2:
        return 1.0
    critical = float(np.quantile(highest, 1 - YES_LEVEL))
    return float(np.clip(math.log1p(-YES_LEVEL) / math.log(NormalDist().cdf(critical)), 1, varying))


def p_value_of(score: float, tries: float) -> float:
    """The chance that the luckiest of so many independent tries scores as much (Sidak, 1967)."""
    tail = math.erfc(score / math.sqrt(2)) / 2
    return 1.0 if tail >= 1 else -math.expm1(tries * math.log1p(-tail))


def score_needed(level: float, tries: float) -> float:
    """The score whose p-value is `level`."""
    return -NormalDist().inv_cdf(-math.expm1(math.log1p(-level) / tries))
