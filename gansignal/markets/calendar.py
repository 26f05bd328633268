"""When a market trades, as its bars show it."""

import pandas as pd


def bars_per_year(times: pd.DatetimeIndex) -> float:
    """Counted, so that any bar length and any trading week annualize rightly."""
    return (len(times) - 1) / ((times[-1] - times[0]) / pd.Timedelta(days=365.25))
