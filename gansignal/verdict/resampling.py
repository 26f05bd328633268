"""The two tests, by arch. Their block length and levels are set by benchmarks/calibration.py."""

from statistics import NormalDist

import numpy as np

from gansignal.verdict.intervals import standard_error

BLOCK = 2
DIFFER_LEVEL = 0.05
EDGE_LEVEL = 0.03
MOST_IN_CONFIDENCE_SET = 50  # its cost is quadratic
MOST_IN_SPA = 1000
_RESAMPLES = 1000


def distinct_rows(returns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of each first of its kind, and which of those each row equals."""
    whole_rows = np.ascontiguousarray(returns + 0.0).view(f"V{returns.shape[1] * returns.itemsize}").ravel()
    return np.unique(whole_rows, return_index=True, return_inverse=True)[1:]


def confidence_p_values(returns: np.ndarray) -> np.ndarray:
    """For each row, the p-value of its being as good as the best (Hansen, Lunde and Nason, 2011)."""
    from arch.bootstrap import MCS  # half a second, which only a verdict should pay

    firsts, which = distinct_rows(returns)  # arch cannot take identical ones
    if len(firsts) == 1:
        return np.ones(len(returns))
    test = MCS(-returns[firsts].T, DIFFER_LEVEL, _RESAMPLES, BLOCK, bootstrap="circular", seed=0)
    test.compute()
    return test.pvalues.sort_index()["Pvalue"].to_numpy()[which]


def best_above_zero(returns: np.ndarray) -> tuple[int, float]:
    """The row whose mean is most surely above zero, and its p-value allowing for all rows (Hansen, 2005)."""
    from arch.bootstrap import SPA

    errors = standard_error(returns)
    varying = np.flatnonzero(errors > 0)
    scores = np.full(len(returns), -np.inf)
    scores[varying] = returns.sum(axis=1, dtype=float)[varying] / errors[varying]
    best = int(scores.argmax())
    if len(varying) == 0:
        return best, 1.0
    if len(varying) > MOST_IN_SPA:  # Bonferroni's bound: stricter, in linear time, and it forgets none
        return best, min(1.0, len(varying) * NormalDist().cdf(-scores[best]))
    losses = -(returns[varying] / errors[varying, None]).T
    test = SPA(np.zeros(len(losses)), losses, BLOCK, _RESAMPLES, "circular", studentize=False, seed=0)
    test.compute()
    return best, float(test.pvalues["consistent"])
