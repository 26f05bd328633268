"""Prices from the bundled fixings, Yahoo, a file or a DataFrame: checked, repaired, as bars."""

from gansignal.markets.prices import Prices
from gansignal.markets.sources import load_prices, open_prices

__all__ = ["Prices", "load_prices", "open_prices"]
