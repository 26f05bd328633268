"""A sweep year by year, and what choosing on the past would have earned."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.study.sweeping.ranking import comparable, median
from gansignal.study.sweeping.work import Arrays


class Years(NamedTuple):
    """Medians over seeds. -inf marks a run from the year in which it was ruined or diverged."""

    net_profit: pd.DataFrame  # a row for each trial, a column for each year
    recovery_factor: pd.DataFrame
    walk_forward: pd.DataFrame  # from the second year on: the trial chosen, its figures, and two yardsticks


def by_year(runs: Arrays, years: list[int], holding: Arrays, candidates: np.ndarray) -> Years:
    """Each year trades the candidate with the highest median profit over all the years before it.

    The walk ends with the year in which its choice fails, and does not begin if all have failed by then.
    """
    profits = runs["yearly_net_profit"]
    profit = median(profits)
    recovery = median(comparable(runs["yearly_recovery_factor"], profits))
    so_far = median(profits[candidates].cumsum(axis=2))[:, :-1]
    chosen = candidates[so_far.argmax(axis=0)]
    traded = chosen, np.arange(1, len(years))
    walk = pd.DataFrame(
        {
            "setting": chosen,
            "net_profit": profit[traded],
            "recovery_factor": recovery[traded],
            "median_setting": median(profit[candidates].T)[1:],
            "buy_and_hold": holding["yearly_net_profit"][0, 0, 1:],
        },
        index=pd.Index(years[1:], name="year"),
    )
    goes_on = np.isfinite(so_far.max(axis=0)) & np.isfinite([0, *profit[traded][:-1]])
    return Years(
        pd.DataFrame(profit, columns=years),
        pd.DataFrame(recovery, columns=years),
        walk[np.logical_and.accumulate(goes_on)],
    )
