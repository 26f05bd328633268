"""A sweep year by year, and what choosing on the past would have earned."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.study.sweeping.ranking import comparable, quantile
from gansignal.study.sweeping.work import Arrays


class Years(NamedTuple):
    net_profit: pd.DataFrame  # medians over seeds: a row for each setting, a column for each year
    recovery_factor: pd.DataFrame
    walk_forward: pd.DataFrame  # from the second year on: the setting chosen, its figures, and two yardsticks


def by_year(runs: Arrays, years: list[int], holding: Arrays) -> Years:
    """Each year trades the setting with the highest median profit over all the years before it."""
    profits = runs["yearly_net_profit"]
    profit = quantile(profits, 0.5)
    recovery = quantile(comparable(runs["yearly_recovery_factor"], profits), 0.5)
    chosen = quantile(profits.cumsum(axis=2), 0.5).argmax(axis=0)[:-1]
    traded = chosen, np.arange(1, len(years))
    walk = {"setting": chosen, "net_profit": profit[traded], "recovery_factor": recovery[traded]}
    walk |= {
        "median_setting": quantile(profit.T, 0.5)[1:],
        "buy_and_hold": holding["yearly_net_profit"][0, 0, 1:],
    }
    return Years(
        pd.DataFrame(profit, columns=years),
        pd.DataFrame(recovery, columns=years),
        pd.DataFrame(walk, index=pd.Index(years[1:], name="year")),
    )
