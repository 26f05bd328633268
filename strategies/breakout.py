"""A signal to copy: long at a 20-bar high, and short at a 20-bar low.

python -m gansignal.backtest --signal strategies/breakout.py
"""

import pandas as pd

LOOK_BACK = 20


def signal(bars: pd.DataFrame) -> pd.Series:
    """A vote for each bar, from that bar and earlier ones. Zero keeps the position as it is."""
    close = bars["Close"]
    earlier = close.shift().rolling(LOOK_BACK)
    return 100 * (close > earlier.max()) - 100 * (close < earlier.min())
