"""Replays a trade from a report of MetaTrader 5's Strategy Tester, on an account in dollars."""

from typing import NamedTuple

import pandas as pd

from tests.made_up import market_of

# Reports do not state their swaps; these points were fitted to all the trades of each.
BROKERS = {
    "USDJPY": {"swap_long": 3.85, "swap_short": -26.31},
    "AUDUSD": {"swap_long": -3.016, "swap_short": 1.424, "commission_per_lot": 1.75},
    "NZDUSD": {"swap_long": -2.22, "swap_short": -0.79},
    "XAUUSD": {"swap_long": -18.018, "swap_short": 4.4627},
}


class Deal(NamedTuple):
    symbol: str
    side: int
    lots: float
    entry_time: str
    entry_price: float
    exit_time: str
    exit_price: float
    commission: float
    swap: float
    profit: float


def replay(engine, deal, midnights=()):
    """Its profit, commission and swap, to the cent. `midnights` are the prices at its rollovers."""
    entry, leaving = (pd.Timestamp(time).floor("h") for time in (deal.entry_time, deal.exit_time))
    times = pd.date_range(entry - pd.Timedelta(hours=1), leaving, freq="h", name="time")
    prices = pd.Series(deal.entry_price, times[times.day_of_week < 5])
    if midnights:
        prices[prices.index.hour == 23] = midnights
    prices.iloc[-1] = deal.exit_price
    bars = pd.DataFrame(dict.fromkeys(["Open", "High", "Low", "Close"], prices))
    votes = [100 * deal.side] * (len(bars) - 2) + [0, 0]
    settings = {"lots": deal.lots, "spread_pips": 0, "rollover_spread": False, "on_abstain": "flat"}
    traded = engine(market_of(bars, "USD", symbol=deal.symbol), votes, **settings, **BROKERS[deal.symbol])
    (trade,) = traded.trades.itertuples()
    profit = trade.pnl + trade.commission - trade.swap
    return tuple(round(money, 2) for money in (profit, trade.commission, trade.swap))
