"""Figures of merit. `equity` is (..., bars), taken at closes, and begins with the starting cash."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from gansignal.trading.account import Accounts


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """NaN where the denominator is not above zero."""
    return numerator / np.where(np.greater(denominator, 0), denominator, np.nan)


def drawdown(equity: np.ndarray) -> np.ndarray:
    """The fall from the highest equity so far, in money, at each bar."""
    peaks = np.maximum.accumulate(equity, axis=-1)
    return np.subtract(peaks, equity, out=peaks)


def max_drawdown_pct(equity: np.ndarray) -> np.ndarray:
    """The largest fall in percent of its peak, which need not be the largest in money."""
    falls = drawdown(equity)
    return 100 * (falls / (equity + falls)).max(axis=-1)


def profit_figures(equity: np.ndarray) -> dict[str, np.ndarray]:
    """The recovery factor is net profit over maximal drawdown, sign kept; NaN without a drawdown."""
    profit, deepest = equity[..., -1] - equity[..., 0], drawdown(equity).max(axis=-1)
    return {"net_profit": profit, "max_drawdown": deepest, "recovery_factor": ratio(profit, deepest)}


def bar_returns(equity: np.ndarray) -> np.ndarray:
    """Each bar's change as a share of the equity before it: -1 at the bar of ruin, and 0 from then on."""
    before = equity[..., :-1]
    returns = np.divide(np.diff(equity, axis=-1), before, out=np.zeros(before.shape), where=before > 0)
    return np.maximum(returns, -1, out=returns)


def sharpe(returns: np.ndarray) -> np.ndarray:
    """Mean over standard deviation, for one bar; NaN for returns that do not vary."""
    count = returns.shape[-1]
    mean = returns.mean(axis=-1)
    centred = returns - mean[..., None]
    return ratio(mean, np.sqrt(np.einsum("...i,...i", centred, centred) / max(count - 1, 1)))


def figures(accounts: Accounts, yearly_bars: float) -> dict[str, np.ndarray]:
    """What every run reports."""
    profits = profit_figures(accounts.equity)
    profit = profits["net_profit"]
    yearly_sharpe = sharpe(bar_returns(accounts.equity)) * math.sqrt(yearly_bars)
    # What the same trades could pay for a flat spread. The rollover's would still come on top.
    for_spread = profit + accounts.spread_paid - accounts.rollover_paid
    return {
        "net_profit": profit,
        "return_pct": 100 * profit / accounts.equity[:, 0],
        "max_drawdown": profits["max_drawdown"],
        "recovery_factor": profits["recovery_factor"],
        "sharpe": np.where(accounts.ruined, np.nan, yearly_sharpe),  # a mean of returns can hide a ruin
        "trades": accounts.trades,
        "dropped_orders": accounts.dropped_orders,
        "skipped_entries": accounts.skipped_entries,
        "profit_before_costs": profit + accounts.spread_paid + accounts.commission_paid - accounts.swap,
        "spread_paid": accounts.spread_paid,
        "commission_paid": accounts.commission_paid,
        "swap": accounts.swap,
        "break_even_spread_pips": ratio(for_spread, accounts.pip_value),
        "break_even_spread_bps": ratio(for_spread, accounts.basis_point_value),
        "max_exposure": accounts.max_exposure,
    }


def run_figures(account: Accounts, trades: pd.DataFrame, yearly_bars: float) -> dict[str, Any]:
    """All the figures of a single run, as plain values."""
    arrays = {"status": statuses(account)} | figures(account, yearly_bars)
    arrays |= {"units": account.units, "both_levels_bars": account.both_levels_bars}
    plain = {name: values[0].item() for name, values in arrays.items()}
    return plain | tester_figures(account.equity[0], trades)


def statuses(accounts: Accounts) -> np.ndarray:
    return np.select([accounts.ruined, accounts.trades == 0], ["ruined", "no trades"], "ok")


def tester_figures(equity: np.ndarray, trades: pd.DataFrame) -> dict[str, float]:
    """The further figures of a MetaTrader report, for one run. An open trade counts at its last value."""
    pnl, long = trades["pnl"].to_numpy(), trades["size"].to_numpy() > 0
    won = pnl > 0
    gross_profit, gross_loss = pnl[won].sum(), pnl[~won].sum()
    balance = equity[0] + np.concatenate([[0], pnl[trades["open"].to_numpy() == 0].cumsum()])
    streaks = [(sign, len(list(streak))) for sign, streak in itertools.groupby(np.sign(pnl))]
    tester = {
        "gross_profit": gross_profit,
        "gross_loss": gross_loss,
        "profit_factor": ratio(gross_profit, -gross_loss),
        "expected_payoff": ratio(pnl.sum(), len(pnl)),
        "win_rate_pct": ratio(100 * won.sum(), len(pnl)),
        "max_drawdown_pct": max_drawdown_pct(equity),
        "balance_drawdown": drawdown(balance).max(),
        "long_trades": long.sum(),
        "long_won_pct": ratio(100 * won[long].sum(), long.sum()),
        "short_trades": (~long).sum(),
        "short_won_pct": ratio(100 * won[~long].sum(), (~long).sum()),
        "largest_win": pnl.max(initial=0),
        "largest_loss": pnl.min(initial=0),
        "most_wins_in_a_row": max((length for sign, length in streaks if sign > 0), default=0),
        "most_losses_in_a_row": max((length for sign, length in streaks if sign < 0), default=0),
    }
    return {name: np.asarray(value).item() for name, value in tester.items()}
