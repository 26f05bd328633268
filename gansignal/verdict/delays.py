"""Votes against themselves stripped of timing: the same votes, cast much later, under the same rules.

Whatever a flaw of the prices or an exit rule pays to any votes, it pays to the late ones too.
"""

from typing import NamedTuple

import numpy as np

from gansignal.verdict.luck import norms, without_rounding_error

_SHORTEST, _LONGEST = 1 / 25, 2 / 5  # of the period
_STRETCHES = 5


class DelayTest(NamedTuple):
    """How the votes, cast on time, compare with their delayed copies."""

    score: float  # their lead over the copies' mean, on the normal scale
    copies: int
    copies_beaten: int
    copies_return_pct: float  # what a copy makes, on average, over a whole period
    gain_pct: float  # what the votes on time make beyond that

    @property
    def p_value(self) -> float:
        """By rank alone, which assumes nothing of the returns' shape."""
        return (1 + self.copies - self.copies_beaten) / (1 + self.copies)


def choose_delays(bars: int, most: int) -> np.ndarray:
    """In bars: 0, then up to `most` different delays."""
    delays = np.linspace(max(2, _SHORTEST * bars), _LONGEST * bars, most).round().astype(int)
    return np.unique([0, *delays])


def compare_with_copies(returns: np.ndarray, covered: np.ndarray) -> DelayTest:
    """Both are (markets, delays, spans), with the votes on time first. `covered` is where a copy has votes.

    Nothing wraps round, or a vote would meet the bars that it was computed from. So each copy is set against
    the mean of all, on the spans that it covers, and scaled by how far the copies scatter there.
    """
    excess = ((returns - _mean_over_copies(returns, covered)[:, None]) * covered).mean(axis=0)
    voting = covered.max(axis=0)
    scatter = np.sqrt(voting @ _mean_over_copies(excess**2, voting))
    totals = without_rounding_error(excess, float(norms(returns[:, 0]).max())).sum(axis=1)
    scores = np.divide(totals, scatter, out=np.zeros(len(totals)), where=scatter > 0)
    on_time, late = scores[0], scores[1:]
    # Copies of a slow signal are much alike, and their spread alone would then understate luck.
    spread = max(float(late.std()), _persistence(excess[1:]), 1.0)
    late_rates = (returns * covered)[:, 1:].sum(axis=(1, 2)) / np.maximum(covered[:, 1:].sum(axis=(1, 2)), 1)
    late_return = float((late_rates * covered[:, 0].sum(axis=1)).mean())
    on_time_return = float((returns * covered)[:, 0].sum(axis=1).mean())
    return DelayTest(
        score=float(on_time - late.mean()) / spread,
        copies=len(late),
        copies_beaten=int((late < on_time).sum()),
        copies_return_pct=100 * late_return,
        gain_pct=100 * (on_time_return - late_return),
    )


def _persistence(excess: np.ndarray) -> float:
    """How much further sums over long stretches scatter than they would if spans were unrelated.

    `excess` is (copies, spans). A flaw that pays one side adds up for as long as the votes stay on it.
    """
    stretches = np.add.reduceat(excess, np.arange(_STRETCHES) * excess.shape[1] // _STRETCHES, axis=1)
    return float(np.linalg.norm(stretches) / (np.linalg.norm(excess) or 1))


def _mean_over_copies(values: np.ndarray, covered: np.ndarray) -> np.ndarray:
    return (values * covered).sum(axis=-2, dtype=float) / np.maximum(covered.sum(axis=-2), 1)
