"""Ranks settings by their median over seeds. A seed that was ruined or diverged counts as worst."""

import numpy as np
import pandas as pd

from gansignal.study.sweeping.work import Arrays

QUANTILES = {"min": 0.0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1.0}


def failed(runs: Arrays) -> np.ndarray:
    return np.isin(runs["status"], ["ruined", "diverged"])


def comparable(values: np.ndarray, profit: np.ndarray) -> np.ndarray:
    """A ratio without its gaps: a profit with no drawdown beats any other, and standing still is zero."""
    return np.where(np.isnan(values), np.where(profit > 0, np.inf, 0), values)


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Over seeds, the second axis. Between two values it is their mean, and -inf if the lower one is."""
    lower, higher = (np.quantile(values, share, axis=1, method=method) for method in ("lower", "higher"))
    return (lower + np.where(lower == -np.inf, 0, higher)) / 2


def summarize(runs: Arrays) -> pd.DataFrame:
    """A row for each setting. A figure's own name holds its median; -inf stands for a failed seed."""
    lost = failed(runs)
    columns = {}
    for name in ("net_profit", "return_pct", "recovery_factor", "sharpe"):
        values = np.where(lost, -np.inf, comparable(runs[name], runs["net_profit"]))
        shares = QUANTILES if name in ("return_pct", "recovery_factor") else {"median": 0.5}
        for label, share in shares.items():
            columns[f"{name}_{label}".removesuffix("_median")] = quantile(values, share)
    profits = np.where(lost, -np.inf, runs["net_profit"])
    columns["trades"] = quantile(runs["trades"], 0.5)
    columns["dropped_orders"] = runs["dropped_orders"].sum(axis=1)
    columns["deaf_seeds"] = (runs.get("deaf_discriminator", False) & ~lost).sum(axis=1)
    columns["failed_seeds"] = lost.sum(axis=1)
    columns["median_seed"] = np.argsort(profits, axis=1, kind="stable")[:, (profits.shape[1] - 1) // 2]
    return pd.DataFrame(columns)


def ranked(summary: pd.DataFrame, rank_by: str) -> pd.DataFrame:
    """Best first. Ratios cannot order losers, as a deeper drawdown would flatter them; profit does."""
    merit = np.where(summary["net_profit"] > 0, summary[rank_by], -np.inf)
    return summary.iloc[np.lexsort([summary["failed_seeds"], -summary["net_profit"], -merit])]
